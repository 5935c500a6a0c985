import http from "node:http";
import https from "node:https";
import type { ConnectionOptions } from "node:tls";

/** Idle connections are dropped before the 5 s after which many servers drop them, so that no request meets a dead one. */
const POOLING = { keepAlive: true, timeout: 4000 };

/** As a proxy: none, whatever the environment says. */
export const DIRECT = "direct:";

/** The connection pools of one client: one for each scheme and proxy. */
export class HttpAgents {
  private readonly agents = new Map<string, Promise<http.Agent>>();

  constructor(
    private readonly proxy: string | undefined,
    readonly tls: ConnectionOptions | undefined,
  ) {}

  async for(url: URL): Promise<http.Agent> {
    const proxy = this.proxy === DIRECT ? "" : this.proxy || (await import("proxy-from-env")).getProxyForUrl(url.href);
    const key = `${url.protocol} ${proxy}`;
    const agent = this.agents.get(key) ?? makeAgent(url.protocol === "https:", proxy);
    this.agents.set(key, agent);
    return agent;
  }

  /** Ends every connection, in use or not. */
  async close(): Promise<void> {
    for (const agent of this.agents.values()) (await agent).destroy();
  }
}

async function makeAgent(secure: boolean, proxy: string): Promise<http.Agent> {
  if (!proxy) return new (secure ? https : http).Agent(POOLING);
  if (secure) return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, POOLING);
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, POOLING);
}
