import { makeCertificate } from "../../lib/net/certificates.ts";

const request = (commonName, authority = false) => ({
  commonName,
  authority,
  seconds: 3600,
  bits: 2048,
  digest: "SHA-256",
});

/** A new authority with a server's and a client's certificate, as the files ca.pem, server.pem, server.key and so on. */
export async function certificateFiles(serverName = "127.0.0.1") {
  const ca = await makeCertificate(request("authority", true));
  const [server, client] = await Promise.all([serverName, "client"].map((name) => makeCertificate(request(name), ca)));
  return Object.fromEntries(
    Object.entries({ ca, server, client }).flatMap(([name, { cert, key }]) => [
      [`${name}.pem`, cert],
      [`${name}.key`, key],
    ]),
  );
}
