// Makes a certificate, for a listener that is given none. Loaded only then.
import { createPrivateKey, KeyObject, webcrypto } from "node:crypto";
import * as x509 from "@peculiar/x509";

export interface CertificateRequest {
  readonly commonName: string;
  readonly country?: string;
  readonly state?: string;
  readonly locality?: string;
  readonly seconds: number;
  readonly bits: number;
  /** As Web Crypto spells it: `SHA-256`. */
  readonly digest: string;
  /** Whether the certificate may sign others. */
  readonly authority?: boolean;
}

export interface KeyAndCertificate {
  readonly key: string | Buffer;
  readonly cert: string | Buffer;
  readonly passphrase?: string | undefined;
}

const RSA = "RSASSA-PKCS1-v1_5";

function signingKeyOf({ key, passphrase }: KeyAndCertificate, hash: string): Promise<webcrypto.CryptoKey> {
  const jwk = createPrivateKey({ key, passphrase }).export({ format: "jwk" });
  const algorithm = jwk.kty === "EC" ? { name: "ECDSA", namedCurve: jwk.crv } : { name: RSA, hash };
  return webcrypto.subtle.importKey("jwk", jwk, algorithm, false, ["sign"]);
}

/** Signed by `issuer`, or else by itself. */
export async function makeCertificate(
  request: CertificateRequest,
  issuer?: KeyAndCertificate,
): Promise<KeyAndCertificate> {
  const { commonName, country, state, locality, digest: hash } = request;
  const algorithm = { name: RSA, hash, modulusLength: request.bits, publicExponent: Uint8Array.of(1, 0, 1) };
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const parts = Object.entries({ C: country, ST: state, L: locality, CN: commonName });
  const subject = new x509.Name(parts.filter(([, value]) => value).map(([name, value = ""]) => ({ [name]: [value] })));
  const signingKey = issuer ? await signingKeyOf(issuer, hash) : keys.privateKey;
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer ? new x509.X509Certificate(issuer.cert.toString()).subjectName : subject,
    // A little back, for peers whose clocks are behind.
    notBefore: new Date(Date.now() - 300_000),
    notAfter: new Date(Date.now() + request.seconds * 1000),
    publicKey: keys.publicKey,
    signingKey,
    signingAlgorithm: { name: signingKey.algorithm.name, hash },
    extensions: [
      new x509.BasicConstraintsExtension(request.authority ?? false),
      new x509.SubjectAlternativeNameExtension([
        { type: /^[\d.]+$|:/.test(commonName) ? "ip" : "dns", value: commonName },
      ]),
    ],
  });
  return {
    cert: certificate.toString("pem"),
    key: KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }),
  };
}
