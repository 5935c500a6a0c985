import { readFileSync } from "node:fs";
import tls from "node:tls";
import type { Log } from "../base/log.ts";
import { Renewable, readIfNamed } from "./tls-files.ts";

/** Each plugin maps its own parameter names onto these. */
export interface ClientTlsSettings {
  /** Both are true unless stated. */
  readonly verify?: boolean | undefined;
  readonly verifyHostname?: boolean | undefined;
  /** Authorities to trust, in place of the usual ones unless `alsoUsualAuthorities`. */
  readonly caPaths?: readonly (string | undefined)[] | undefined;
  readonly alsoUsualAuthorities?: boolean;
  /** Trusts an intermediate authority in `caPaths` without its root. */
  readonly partialChain?: boolean;
  readonly certPath?: string | undefined;
  /** Certificates to send after that one. */
  readonly chainPath?: string | undefined;
  readonly keyPath?: string | undefined;
  readonly passphrase?: string | undefined;
  readonly minVersion?: tls.SecureVersion | undefined;
  readonly maxVersion?: tls.SecureVersion | undefined;
  readonly ciphers?: string | undefined;
}

export type ClientTls = Renewable<tls.ConnectionOptions>;

/** Reads no file until `current` is asked for. Ask for each new connection, and renewed files are picked up. */
export function clientTls(settings: ClientTlsSettings, log: Log): ClientTls {
  const { certPath, chainPath, keyPath, passphrase, minVersion, maxVersion, ciphers } = settings;
  const caPaths = (settings.caPaths ?? []).flatMap((path) => path || []);
  const make = (): tls.ConnectionOptions => {
    const stated = caPaths.map((path) => readFileSync(path));
    const ca =
      stated.length === 0 ? undefined : [...stated, ...(settings.alsoUsualAuthorities ? tls.rootCertificates : [])];
    // The key may be in the certificate's file.
    const identity = {
      cert: chainPath ? [certPath, chainPath].map(readIfNamed).join("\n") : readIfNamed(certPath),
      key: readIfNamed(keyPath || certPath),
      passphrase: passphrase || undefined,
    };
    return {
      secureContext: tls.createSecureContext({
        ca,
        allowPartialTrustChain: settings.partialChain,
        ...identity,
        minVersion,
        maxVersion,
        ciphers,
      }),
      rejectUnauthorized: settings.verify ?? true,
      ...(settings.verifyHostname === false && { checkServerIdentity: () => undefined }),
    };
  };
  return new Renewable([...caPaths, certPath, chainPath, keyPath], make, log);
}
