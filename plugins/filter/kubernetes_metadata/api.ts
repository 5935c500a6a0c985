// The Kubernetes API, as far as reading and watching objects goes.
import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { clientTls, HttpClient, type Log, SettingError } from "../../../lib/index.ts";
import type { MetadataSettings } from "./params.ts";

export interface ApiObject {
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid: string;
    readonly resourceVersion: string;
    readonly labels?: Record<string, string>;
    readonly annotations?: Record<string, string>;
    readonly ownerReferences?: { kind: string; name: string }[];
  };
  readonly spec?: { readonly nodeName?: string };
  readonly status?: { readonly podIP?: string } & {
    readonly [Kind in "containerStatuses" | "initContainerStatuses" | "ephemeralContainerStatuses"]?: {
      name: string;
      image?: string;
      imageID?: string;
      containerID?: string;
    }[];
  };
}

export interface ApiList extends ApiObject {
  readonly items: ApiObject[];
}

export type Notice =
  | { readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; readonly object: ApiObject }
  | { readonly type: "ERROR"; readonly object: { code: number; message: string } };

export function urlOf({ kubernetes_url: url }: MetadataSettings): string | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!url) return host && port ? `https://${isIPv6(host) ? `[${host}]` : host}:${port}/api` : undefined;
  if (/^https?:\/\//.test(url) && URL.canParse(url)) return url;
  throw new SettingError("kubernetes_url", "kubernetes_url must be a URL such as https://host:443/api");
}

/** The server ends a watch after this long. One that lasts much longer has lost its connection unnoticed. */
const WATCH_SECONDS = 300;

export class Api {
  /** Whether the last request got an answer of any kind. */
  answering = true;
  private readonly base: string;
  private readonly tokenFile: string | undefined;
  private readonly client: HttpClient;

  constructor(url: string, settings: MetadataSettings, log: Log) {
    const { origin, pathname } = new URL(url);
    const secret = (name: string) => [join(settings.secret_dir, name)].find(existsSync);
    const tls = {
      verify: settings.verify_ssl,
      caPaths: [settings.ca_file ?? secret("ca.crt")],
      partialChain: settings.ssl_partial_chain,
      certPath: settings.client_cert,
      keyPath: settings.client_key,
    };
    this.base = `${origin}${pathname.replace(/\/$/, "") || "/api"}/${settings.apiVersion}`;
    this.tokenFile = settings.bearer_token_file ?? secret("token");
    this.client = new HttpClient({
      connectTimeout: [settings.open_timeout, "open_timeout"],
      answerTimeout: [settings.read_timeout, "read_timeout"],
      tls: clientTls(tls, log),
    });
  }

  private requestFor(path: string, query: Record<string, string> = {}) {
    const url = new URL(`${this.base}/${path}`);
    url.search = String(new URLSearchParams(query));
    const token = this.tokenFile && readFileSync(this.tokenFile, "utf8").trim();
    const headers = { accept: "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    return { url, method: "GET", headers };
  }

  /** Undefined if there is no such thing. */
  async get<Found extends ApiObject>(path: string, query?: Record<string, string>): Promise<Found | undefined> {
    const { status, body } = await this.client.request(this.requestFor(path, query)).catch((error: unknown) => {
      this.answering = false;
      throw error;
    });
    this.answering = true;
    if (status === 404) return undefined;
    if (status !== 200) throw new Error(`the API answered ${status} ${body.toString("utf8", 0, 300)}`.trim());
    return JSON.parse(body.toString());
  }

  async *watch(path: string, query: Record<string, string>): AsyncGenerator<Notice> {
    const watching = { ...query, watch: "true", allowWatchBookmarks: "true", timeoutSeconds: `${WATCH_SECONDS}` };
    const signal = AbortSignal.timeout((WATCH_SECONDS + 30) * 1000);
    const { status, body } = await this.client.stream({ ...this.requestFor(path, watching), signal });
    try {
      if (status !== 200) throw new Error(`the API answered ${status}`);
      for await (const line of createInterface({ input: body })) if (line) yield JSON.parse(line);
    } finally {
      body.on("error", () => {}).destroy();
    }
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
