import type Koa from "koa";
import type { Log } from "../base/log.ts";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import { basicAuth } from "./http-client.ts";
import { sameSecret } from "./secrets.ts";
import { peerAddress } from "./tcp-server.ts";

const authParams = {
  method: param.choice("The scheme.", ["basic", "bearer"]).default("basic"),
  username: param.name("For `basic`: the user's name.").optional(),
  password: param.name("For `basic`: the password.").optional().secret(),
  token: param.name("For `bearer`: the token.").optional().secret(),
};

export const authSections = param
  .section("Credentials that a request may carry. With any of these, one without gets 401.", authParams)
  .many();

function headerOf({ method, username, password, token }: Settings<typeof authParams>): string {
  if (method === "bearer" && token) return `Bearer ${token}`;
  if (method === "basic" && username && password) return basicAuth(username, password);
  throw new SettingError(
    "auth",
    `${method} needs ${method === "basic" ? "a username and a password" : "a token"}`,
    "the methods are basic and bearer",
  );
}

/** The scheme's name may come in any case. */
const normal = (header: string) => header.replace(/^(\w+) +/, (_, scheme: string) => `${scheme.toLowerCase()} `);

/** For an input, a GET is open: it takes no events, and load balancers carry no credentials. */
export function auth(
  sections: readonly Settings<typeof authParams>[],
  log: Log,
  openMethods = ["GET", "HEAD"],
): Koa.Middleware {
  const accepted = sections.map((section) => normal(headerOf(section)));
  const challenges = [
    ...new Set(sections.map(({ method }) => `${method === "basic" ? "Basic" : "Bearer"} realm="router"`)),
  ];
  return (ctx, next) => {
    const given = normal(ctx.get("authorization"));
    if (openMethods.includes(ctx.method) || accepted.some((header) => sameSecret(given, header))) {
      // So that `add_http_headers` cannot copy the secret into records.
      delete ctx.req.headers.authorization;
      return next();
    }
    log.warnRarely("a request has no valid credentials", { peer: peerAddress(ctx.req.socket) });
    ctx.status = 401;
    ctx.set("WWW-Authenticate", challenges);
    return;
  };
}
