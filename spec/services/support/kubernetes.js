import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import https from "node:https";
import { join } from "node:path";
import { freePort, HOST, writeFiles } from "../../support/scratch.js";

export const TOKEN = "spec-token";

export const ETCD = {
  program: "etcd",
  source: "etcd from conda-forge",
  async command({ url, folder }) {
    const peer = `http://${HOST}:${await freePort()}`;
    const settings = {
      "data-dir": join(folder, "data"),
      "listen-client-urls": url,
      "advertise-client-urls": url,
      "listen-peer-urls": peer,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": `default=${peer}`,
    };
    return { args: flags(settings) };
  },
};

const flags = (settings) => Object.entries(settings).map(([name, value]) => `--${name}=${value}`);

/** The server makes this certificate itself, when it first starts. */
export const certificateOf = (server) => join(server.folder, "apiserver.crt");

export async function callApi(server, method, path, body) {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": type };
  const options = { host: HOST, port: server.port, path, method, headers, agent: false };
  const request = https.request({ ...options, ca: readFileSync(certificateOf(server)) });
  const [reply] = await once(request.end(body && JSON.stringify(body)), "response");
  const text = Buffer.concat(await reply.toArray()).toString();
  if (reply.statusCode >= 300) throw new Error(text);
  return text.startsWith("{") ? JSON.parse(text) : text;
}

export const kubeApiServer = (etcd) => ({
  program: "kube-apiserver",
  source: "kubernetes-server from conda-forge",
  command({ folder, port }) {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const key = privateKey.export({ type: "pkcs1", format: "pem" });
    writeFiles(folder, { "accounts.key": key, "tokens.csv": `${TOKEN},spec,spec,system:masters\n` });
    const settings = {
      "etcd-servers": etcd.url,
      "cert-dir": folder,
      "secure-port": port,
      "bind-address": HOST,
      "advertise-address": HOST,
      "endpoint-reconciler-type": "none",
      "disable-admission-plugins": "ServiceAccount",
      "token-auth-file": "tokens.csv",
      "service-account-key-file": "accounts.key",
      "service-account-signing-key-file": "accounts.key",
      "service-account-issuer": `https://${HOST}:${port}`,
    };
    return { args: flags(settings) };
  },
  ready: (server) => callApi(server, "GET", "/readyz"),
});
