import type Koa from "koa";

function matches(pattern: string, origin: string): boolean {
  const [before = "", after] = pattern.split("*", 2);
  if (after === undefined) return origin === pattern;
  return origin.length >= before.length + after.length && origin.startsWith(before) && origin.endsWith(after);
}

/** Answers preflights, and refuses pages of other origins outright: a browser would post first and hide only the answer. */
export function cors(allowed: readonly string[], credentials: boolean): Koa.Middleware {
  const anyOrigin = allowed.includes("*");
  return (ctx, next) => {
    const origin = ctx.get("origin");
    const preflight = ctx.method === "OPTIONS";
    const welcome = anyOrigin || allowed.some((pattern) => matches(pattern, origin));
    if (preflight ? !welcome || ctx.get("access-control-request-method") !== "POST" : origin && !welcome) {
      ctx.status = 403;
      return;
    }
    if (!anyOrigin) ctx.vary("Origin");
    if (anyOrigin || origin) ctx.set("Access-Control-Allow-Origin", anyOrigin ? "*" : origin);
    if (credentials && origin) ctx.set("Access-Control-Allow-Credentials", "true");
    if (!preflight) return next();
    ctx.set("Access-Control-Allow-Methods", "POST");
    ctx.set("Access-Control-Allow-Headers", ctx.get("access-control-request-headers"));
    ctx.body = "";
    return;
  };
}
