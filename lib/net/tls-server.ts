// `<transport tls>` on an input.
import { readFileSync } from "node:fs";
import type net from "node:net";
import { hostname } from "node:os";
import tls from "node:tls";
import type { Log } from "../base/log.ts";
import { type Deferred, deferred } from "../base/waiting.ts";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import type { KeyAndCertificate } from "./certificates.ts";
import { Renewable, readIfNamed, tlsVersion } from "./tls-files.ts";

export const serverTlsParams = {
  cert_path: param.name("The certificate, followed by its chain. A renewed file is picked up.").optional(),
  private_key_path: param.name("Its key.").optional(),
  private_key_passphrase: param.string("The key's passphrase.").optional().secret(),
  client_cert_auth: param.boolean("Admits only clients whose certificate `ca_path` vouches for.").default(false),
  ca_path: param.name("The authorities for client certificates.").optional(),
  version: tlsVersion("The lowest version, unless `min_version` is given.").default("TLSv1_2"),
  min_version: tlsVersion("The lowest version.").optional(),
  max_version: tlsVersion("The highest version.").optional(),
  ciphers: param.name("An OpenSSL cipher list.").optional(),
  insecure: param.boolean("Without `cert_path`, makes a self-signed certificate at each start.").default(false),
  ca_cert_path: param.name("Without `cert_path`, an authority that signs a new certificate at each start.").optional(),
  ca_private_key_path: param.name("That authority's key.").optional(),
  ca_private_key_passphrase: param.string("That key's passphrase.").optional().secret(),
  generate_private_key_length: param.integer("The bits of a new certificate's key.", 2048).default(2048),
  generate_cert_common_name: param.name("A new certificate's name; by default, the host's.").optional(),
  generate_cert_country: param.string("Its country.").default("US"),
  generate_cert_state: param.string("Its state.").default("CA"),
  generate_cert_locality: param.string("Its locality.").default("Mountain View"),
  generate_cert_expiration: param.duration("How long it lasts.").default("3650d"),
  generate_cert_digest: param.choice("Its digest.", ["sha1", "sha256", "sha384", "sha512"]).default("sha256"),
};

type ServerTlsSettings = Settings<typeof serverTlsParams>;

const HANDSHAKE_MS = 10_000;

const peerOf = (socket: net.Socket) => `${socket.remoteAddress} ${socket.remotePort}`;

export function refuseUnusedTls(settings: ServerTlsSettings): void {
  const stated = (["cert_path", "ca_cert_path", "ca_path", "client_cert_auth"] as const).find((name) => settings[name]);
  if (stated)
    throw new SettingError(stated, `${stated} would be ignored, as this transport is not TLS`, "write <transport tls>");
}

/** Does the handshake on connections that a listener has accepted. */
export class TlsAcceptor {
  private server: Renewable<tls.Server> | undefined;
  private readonly handshakes = new Map<string, Deferred<tls.TLSSocket>>();

  constructor(
    private readonly settings: ServerTlsSettings,
    private readonly log: Log,
  ) {
    const { cert_path, ca_cert_path, insecure, client_cert_auth, ca_path } = settings;
    if (!cert_path && !ca_cert_path && !insecure) {
      throw new SettingError(
        "transport",
        "TLS needs a certificate",
        "set cert_path and private_key_path, or insecure true for a self-signed one",
      );
    }
    // Otherwise any certificate that a public authority has signed would do.
    if (client_cert_auth && !ca_path && !ca_cert_path)
      throw new SettingError("client_cert_auth", "client_cert_auth needs the clients' authority", "set ca_path");
  }

  async start(): Promise<void> {
    const { cert_path, private_key_path, ca_path } = this.settings;
    const made = cert_path ? undefined : await this.makeCertificate();
    this.server = new Renewable([cert_path, private_key_path, ca_path], () => this.makeServer(made), this.log);
    // Faulty files stop the start.
    void this.server.current;
  }

  private async makeCertificate(): Promise<KeyAndCertificate> {
    const { settings } = this;
    const { ca_cert_path, ca_private_key_path, ca_private_key_passphrase: passphrase } = settings;
    const { makeCertificate } = await import("./certificates.ts");
    const request = {
      commonName: settings.generate_cert_common_name ?? hostname(),
      country: settings.generate_cert_country,
      state: settings.generate_cert_state,
      locality: settings.generate_cert_locality,
      seconds: settings.generate_cert_expiration,
      bits: settings.generate_private_key_length,
      digest: settings.generate_cert_digest.replace("sha", "SHA-"),
    };
    if (ca_cert_path)
      return makeCertificate(request, {
        cert: readFileSync(ca_cert_path),
        key: readFileSync(ca_private_key_path ?? ca_cert_path),
        passphrase,
      });
    this.log.warn("the certificate is self-signed, so clients cannot tell this router from an impostor");
    return makeCertificate(request);
  }

  private makeServer(made: KeyAndCertificate | undefined): tls.Server {
    const { settings } = this;
    const { cert_path, private_key_path, private_key_passphrase: passphrase, client_cert_auth } = settings;
    const server = tls.createServer({
      ...(made ?? { cert: readIfNamed(cert_path), key: readIfNamed(private_key_path ?? cert_path), passphrase }),
      ca: readIfNamed(settings.ca_path ?? settings.ca_cert_path),
      requestCert: client_cert_auth,
      rejectUnauthorized: client_cert_auth,
      minVersion: settings.min_version ?? settings.version,
      maxVersion: settings.max_version,
      ciphers: settings.ciphers,
      handshakeTimeout: HANDSHAKE_MS,
    });
    server.on("secureConnection", (socket) =>
      this.handshakes.get(peerOf(socket))?.resolve(socket.on("error", () => socket.destroy()).pause()),
    );
    return server.on("tlsClientError", (error, socket) => {
      // A health check connects and leaves, which is no news.
      if (socket.bytesRead > 0 || socket.authorizationError || (error as NodeJS.ErrnoException).code !== "ECONNRESET") {
        this.log.warnRarely("a TLS handshake failed", {
          peer: socket.remoteAddress,
          reason: String(socket.authorizationError ?? error.message).trim(),
        });
      }
      socket.destroy();
    });
  }

  /** Resolves with the secure socket, paused; or with undefined, if the handshake fails. */
  async accept(socket: net.Socket): Promise<net.Socket | undefined> {
    const peer = peerOf(socket);
    const handshake = deferred<tls.TLSSocket>();
    const closed = new Promise<undefined>((resolve) => socket.once("close", () => resolve(undefined)));
    this.handshakes.set(peer, handshake);
    this.server?.current.emit("connection", socket);
    const secure = await Promise.race([handshake.promise, closed]);
    this.handshakes.delete(peer);
    return secure;
  }
}
