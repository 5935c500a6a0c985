// Where the servers are, from any of the ways to say so.
import { isIPv6 } from "node:net";
import { BadInput, basicAuth } from "../../../lib/index.ts";
import type { SearchSettings } from "./params.ts";

export interface Node {
  /** Without credentials or a closing slash. */
  readonly url: string;
  readonly authorization: string | undefined;
  /** When it may be tried again, by `performance.now()`. */
  restsUntil: number;
}

/** A cloud id is `name:` and, in base64, `domain[:port]$elasticsearch$kibana`. */
function cloudUrl(id: string): string {
  const [domain, deployment] = Buffer.from(id.slice(id.lastIndexOf(":") + 1), "base64")
    .toString()
    .split("$");
  if (!domain || !deployment) throw new BadInput("cloud_id is not a deployment's Cloud ID");
  const [name, port] = deployment.split(":");
  return `https://${name}.${port ? `${domain.split(":")[0]}:${port}` : domain}`;
}

/** The servers, between commas. Placeholders are still in it. */
export function statedHosts({ cloud_id, hosts, host }: SearchSettings): string {
  return cloud_id ? cloudUrl(cloud_id) : (hosts ?? host ?? "localhost");
}

function authorizationOf({ api_key, cloud_auth, user, password = "" }: SearchSettings): string | undefined {
  if (api_key) return `ApiKey ${api_key.includes(":") ? Buffer.from(api_key).toString("base64") : api_key}`;
  if (cloud_auth) return `Basic ${Buffer.from(cloud_auth).toString("base64")}`;
  return user && basicAuth(user, password);
}

function urlOf(text: string, { scheme, port }: SearchSettings): URL {
  const host = isIPv6(text) ? `[${text}]` : text;
  const url = URL.parse(host.includes("://") ? host : `${scheme}://${host}`);
  // The text may hold a password.
  if (!url || !/^https?:$/.test(url.protocol))
    throw new BadInput("a host must be a name, name:port, or an http(s) URL");
  if (!host.includes("://") && !/:\d+(?:\/|$)/.test(host)) url.port = String(port);
  return url;
}

export function readNodes(hosts: string, settings: SearchSettings): Node[] {
  const encoded = hosts.replace(/%\{(.*?)\}(?=:%\{|@)/g, (_, text: string) => encodeURIComponent(text));
  return encoded.split(/,(?!\s*$)/).map((text) => {
    const { origin, pathname, username, password } = urlOf(text.replace(/,\s*$/, "").trim(), settings);
    const path = pathname === "/" ? `/${settings.path ?? ""}` : pathname;
    const own = username && basicAuth(decodeURIComponent(username), decodeURIComponent(password));
    return {
      url: origin + path.replace(/^\/+/, "/").replace(/\/+$/, ""),
      authorization: own || authorizationOf(settings),
      restsUntil: 0,
    };
  });
}
