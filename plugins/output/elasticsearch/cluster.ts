import { LRUCache } from "lru-cache";
import {
  BadInput,
  clientTls,
  HttpClient,
  type HttpResponse,
  httpFailure,
  isSuccess,
  type Log,
  milliseconds,
} from "../../../lib/index.ts";
import { type Node, readNodes } from "./nodes.ts";
import type { SearchSettings } from "./params.ts";

export interface Request {
  readonly method: string;
  /** From its first slash. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Uint8Array | string;
  readonly signal?: AbortSignal;
}

/** Answers that speak of one server, or of the proxy before it, so that another may do better. */
const NODE_TROUBLE = [502, 503, 504];

/** Servers that hold the same data, and take requests in turn. */
export class Cluster {
  /** Elasticsearch's major version. OpenSearch counts as the Elasticsearch 7 that it came from. */
  major: number;
  private versionIsKnown: boolean;
  private turn = 0;

  constructor(
    readonly nodes: readonly Node[],
    private readonly client: HttpClient,
    private readonly settings: SearchSettings,
  ) {
    this.major = settings.default_elasticsearch_version ?? 7;
    this.versionIsKnown = !settings.verify_es_version_at_startup;
  }

  get name(): string {
    return this.nodes.map(({ url }) => url).join(",");
  }

  async learnVersion(signal: AbortSignal): Promise<void> {
    if (this.versionIsKnown) return;
    const response = await this.request({ method: "GET", path: "/", signal });
    // A user who may only write is not told the version, and a proxy may pass nothing but bulk requests.
    if (response.status === 401 || response.status === 429 || response.status >= 500) throw httpFailure(response);
    const about = isSuccess(response) ? response.body.toString() : "";
    const stated = /"number"\s*:\s*"(\d+)\./.exec(about)?.[1];
    if (stated) this.major = /"distribution"\s*:\s*"opensearch"/.test(about) ? 7 : Number(stated);
    this.versionIsKnown = true;
  }

  /** Goes on to the next server after one that fails. Those that failed lately are tried last. */
  async request(request: Request): Promise<HttpResponse> {
    const first = this.turn++ % this.nodes.length;
    const now = performance.now();
    const queue = [...this.nodes.slice(first), ...this.nodes.slice(0, first)].sort(
      (a, b) => Number(a.restsUntil > now) - Number(b.restsUntil > now),
    );
    for (;;) {
      const node = queue.shift() as Node;
      node.restsUntil = 0;
      try {
        const response = await this.ask(node, request);
        if (!NODE_TROUBLE.includes(response.status)) return response;
        throw httpFailure(response);
      } catch (error) {
        node.restsUntil = performance.now() + milliseconds(this.settings.resurrect_after);
        if (queue.length === 0 || request.signal?.aborted) throw error;
      }
    }
  }

  private async ask({ url, authorization }: Node, { path, headers, ...rest }: Request): Promise<HttpResponse> {
    const { signer, custom_headers } = this.settings;
    const request = {
      ...rest,
      url: url + path,
      headers: {
        "content-type": "application/json",
        ...headers,
        ...(authorization && !signer && { authorization }),
        ...Object.fromEntries(custom_headers),
      },
    };
    return this.client.request(signer ? await signer(request) : request);
  }
}

/** The clusters of one output: a single one, unless its hosts hold placeholders. They share a pool of connections. */
export class Clusters {
  private readonly known = new LRUCache<string, Cluster>({ max: 1000 });
  private readonly client: HttpClient;

  constructor(
    private readonly settings: SearchSettings,
    private readonly hostsVary: boolean,
    log: Log,
  ) {
    const timeout = [settings.request_timeout, "request_timeout"] as const;
    const tls = {
      verify: settings.ssl_verify,
      caPaths: [settings.ca_file],
      certPath: settings.client_cert,
      keyPath: settings.client_key,
      passphrase: settings.client_key_pass,
      // Many files say `ssl_version TLSv1`, which has long had no effect in Fluentd.
      minVersion: settings.ssl_min_version ?? (settings.ssl_version === "TLSv1.3" ? "TLSv1.3" : undefined),
      maxVersion: settings.ssl_max_version,
    } as const;
    this.client = new HttpClient({
      connectTimeout: [Math.min(10, timeout[0]), timeout[1]],
      answerTimeout: timeout,
      tls: clientTls(tls, log),
    });
  }

  at(hosts: string): Cluster {
    let cluster = this.known.get(hosts);
    if (!cluster) {
      const nodes = readNodes(hosts, this.settings);
      if (this.hostsVary) for (const { url } of nodes) this.checkAllowed(new URL(url));
      cluster = new Cluster(nodes, this.client, this.settings);
      this.known.set(hosts, cluster);
    }
    return cluster;
  }

  private checkAllowed({ host, hostname }: URL): void {
    const { allowed_hosts } = this.settings;
    if (!allowed_hosts.includes(hostname) && !allowed_hosts.includes(host))
      throw new BadInput(`${host} is not in allowed_hosts`);
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
