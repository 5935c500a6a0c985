import { isIPv6 } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { MongoClient, type MongoClientOptions } from "mongodb";
import {
  type ClientTls,
  clientTls,
  ignore,
  type Log,
  messageOf,
  milliseconds,
  SettingError,
} from "../../../lib/index.ts";
import { MECHANISMS, type MongoSettings } from "./params.ts";

function urlOf({ connection_string, nodes, host = "localhost", port }: MongoSettings): string {
  return connection_string || `mongodb://${nodes?.join(",") || `${isIPv6(host) ? `[${host}]` : host}:${port}`}`;
}

/** Ours, where the URL has none of its own. */
function usualOptions(url: string, { request_timeout, write_concern }: MongoSettings): MongoClientOptions {
  const usual = {
    appName: "router",
    // The buffer has its own waits, and tells the operator of each.
    serverSelectionTimeoutMS: 5000,
    socketTimeoutMS: milliseconds(request_timeout),
    w: "majority",
    journal: write_concern !== 0 && !/[?&]w=0\b/i.test(url),
  };
  return Object.fromEntries(Object.entries(usual).filter(([name]) => !new RegExp(`[?&]${name}=`, "i").test(url)));
}

function statedOptions(settings: MongoSettings): MongoClientOptions {
  const { user, password, auth_mech, database, connection_string } = settings;
  const signsInToDatabase = user && !connection_string && auth_mech !== "mongodb_x509" && database?.names.size === 0;
  const options = {
    auth: user && { username: user, password },
    authSource: settings.auth_source ?? (signsInToDatabase ? database.text : undefined),
    authMechanism: auth_mech && MECHANISMS[auth_mech],
    replicaSet: settings.replica_set,
    w: settings.write_concern,
    journal: settings.journaled,
    tls: settings.ssl || undefined,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

/** A client that connects when it is first needed, and anew when certificate files change. */
export class Connection {
  /** The servers, without credentials. */
  readonly name: string;
  /** The database that the URL names, if any. */
  readonly database: string | undefined;
  private readonly url: string;
  private readonly options: MongoClientOptions;
  private readonly tls: ClientTls | undefined;
  private tlsInUse: ConnectionOptions | undefined;
  private client: MongoClient;

  constructor(settings: MongoSettings, log: Log) {
    const { ssl_verify: verify, ssl_ca_cert, ssl_cert: certPath, ssl_key: keyPath } = settings;
    this.url = urlOf(settings);
    this.options = { ...usualOptions(this.url, settings), ...statedOptions(settings) };
    try {
      this.client = new MongoClient(this.url, this.options);
    } catch (error) {
      // Some of the driver's messages quote the URL, password and all.
      throw new Error(`the connection settings are not valid: ${messageOf(error).replace(/\w*:\/\/.*/s, "...")}`);
    }
    const { hosts, srvHost, dbName, tls } = this.client.options;
    if (!tls && (ssl_ca_cert || certPath))
      throw new SettingError("ssl", "the certificate files would be ignored, as TLS is off", "add: ssl true");
    this.name = srvHost ?? hosts.join(",");
    this.database = /:\/\/[^/]*\/[^?]/.test(this.url) ? dbName : undefined;
    if (ssl_ca_cert || certPath || !verify)
      this.tls = clientTls(
        { verify, caPaths: [ssl_ca_cert], certPath, keyPath, passphrase: settings.ssl_key_pass_phrase },
        log,
      );
  }

  connect(): Promise<MongoClient> {
    const tls = this.tls?.current;
    if (tls !== this.tlsInUse) {
      this.client.close().catch(ignore);
      this.client = new MongoClient(this.url, { ...this.options, ...tls } as MongoClientOptions);
      this.tlsInUse = tls;
    }
    return this.client.connect();
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
