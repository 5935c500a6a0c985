import { beforeAll, describe, expect, test } from "vitest";
import { certificateFiles } from "../../support/certificates.js";
import { forwardSender } from "../../support/peers.js";
import { PROBE, refusalOf, startRouter } from "../../support/router.js";
import { eventually, freePort, HOST, writeFiles } from "../../support/scratch.js";

let files;
let otherFiles;
beforeAll(async () => {
  [files, otherFiles] = await Promise.all([certificateFiles(), certificateFiles("other.example")]);
});

const SERVER_TLS = "<transport tls>\ncert_path %DIR%/server.pem\nprivate_key_path %DIR%/server.key\n</transport>";
const MUTUAL_TLS = SERVER_TLS.replace("</", "client_cert_auth true\nca_path %DIR%/ca.pem\n</");
const BUFFER = "<buffer>\nflush_mode immediate\nretry_wait 0.02\nretry_max_interval 0.05\n</buffer>";

/** One router that sends an event to itself. */
async function loop(type, input, output, certificates = files) {
  const port = await freePort();
  const source = `<source>\n@type ${type}\nbind ${HOST}\nport ${port}\n@label @IN\n${input}\n</source>\n`;
  const address =
    type === "http"
      ? `endpoint https://${HOST}:${port}/app`
      : `<server>\nhost ${HOST}\nport ${port}\nusername ann\npassword pw-secret\n</server>`;
  const rules = `<match app>\n@type ${type}\n${address}\n${output}\n${BUFFER}\n</match>\n<label @IN>\n<match **>\n@type capture\n</match>\n</label>`;
  const router = await startRouter(PROBE + source + rules, { files: certificates });
  await router.emit("app", { n: 1 });
  return Object.assign(router, { port });
}

const arrives = (router) => eventually(() => expect(router.records()).toEqual([{ n: 1 }]));

async function failsWith(router, reason) {
  await eventually(() => expect(router.log.join()).toMatch(reason));
  expect(router.events).toEqual([]);
  expect(router.log.join()).not.toContain("secret");
}

describe.each([
  [
    "forward",
    "transport tls\n",
    "tls_cert_path %DIR%/ca.pem\n",
    "tls_client_cert_path %DIR%/client.pem\ntls_client_private_key_path %DIR%/client.key",
    "tls_insecure_mode true",
  ],
  [
    "http",
    "",
    "tls_ca_cert_path %DIR%/ca.pem\n",
    "tls_client_cert_path %DIR%/client.pem\ntls_private_key_path %DIR%/client.key",
    "tls_verify_mode none",
  ],
])("TLS on %s", (type, on, trust, identity, insecure) => {
  test("verifies both ends", async () => arrives(await loop(type, MUTUAL_TLS, on + trust + identity)));
  test("refuses a server of an unknown authority", async () =>
    failsWith(await loop(type, SERVER_TLS, on), /unable to verify/));
  test("refuses a server of another name", async () =>
    failsWith(await loop(type, SERVER_TLS, on + trust, otherFiles), /altnames/));
  test("refuses a client without a certificate", async () =>
    failsWith(await loop(type, MUTUAL_TLS, on + trust), /TLS handshake failed/));
  test("makes its own certificate if told to", async () =>
    arrives(await loop(type, "<transport tls>\ninsecure true\n</transport>", on + insecure)));

  test("picks up renewed files at both ends", async () => {
    const router = await loop(type, SERVER_TLS, on + trust, otherFiles);
    await failsWith(router, /altnames/);
    writeFiles(router.folder, files);
    await arrives(router);
  });
});

describe("the forward handshake", () => {
  const server = (more = "") => `<security>\nself_hostname in\nshared_key key-secret\n${more}\n</security>`;
  const client = (key = "key-secret") => `<security>\nself_hostname out\nshared_key ${key}\n</security>`;
  const user = (password) => `user_auth true\n<user>\nusername ann\npassword ${password}\n</user>`;
  const only = (network, more = "") => `allow_anonymous_source false\n<client>\nnetwork ${network}\n${more}\n</client>`;

  test("admits a user with the key", async () => arrives(await loop("forward", server(user("pw-secret")), client())));
  test("gives a client network its own key", async () =>
    arrives(await loop("forward", server(only("127.0.0.0/8", "shared_key own")), client("own"))));
  test("refuses another key", async () =>
    failsWith(await loop("forward", server(), client("bad")), /shared_key mismatch/));
  test("refuses another password", async () =>
    failsWith(await loop("forward", server(user("other")), client()), /password mismatch/));
  test("refuses another network", async () =>
    failsWith(await loop("forward", server(only("192.0.2.0/24")), client()), /anonymous source/));

  test.each(["", "require_ack_response false"])("a sender that skips it loses nothing (%j)", async (acks) => {
    const router = await loop("forward", server(), acks);
    await failsWith(router, /failed to flush.*<security> handshake/);
    const stranger = await forwardSender(router.port);
    await stranger.next();
    expect((await stranger.send(["app", 1, {}])).slice(0, 2)).toEqual(["PONG", false]);
  });
});

test.each([
  ["<source>\n@type forward\ntls_cert_path a.pem\n</source>", "tls_cert_path is about security"],
  [
    "<source>\n@type http\n<transport tls>\ninsecure true\ncert_verifier a.rb\n</transport>\n</source>",
    "cert_verifier is about security",
  ],
  ["<source>\n@type http\n<security>\n</security>\n</source>", "<security> is about security"],
  ["<source>\n@type http\n<transport tcp>\ncert_path a.pem\n</transport>\n</source>", "not TLS"],
  ["<source>\n@type http\n<transport tls>\n</transport>\n</source>", "needs a certificate"],
])("a security setting is never ignored (%#)", async (config, message) => {
  expect(await refusalOf(config)).toContain(message);
});
