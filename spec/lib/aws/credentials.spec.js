import { beforeEach, describe, expect, test, vi } from "vitest";
import {
  credentialParams,
  credentialsFrom,
  credentialsOf,
  endpointSigner,
  mskTokens,
  requestSigner,
} from "../../../lib/aws/index.ts";
import { HttpClient } from "../../../lib/net/http-client.ts";
import { isolateAws, signerOf, tokenService } from "../../support/aws.js";
import { httpReceiver } from "../../support/peers.js";
import { PROBE, startRouter } from "../../support/router.js";
import { scratchFolder } from "../../support/scratch.js";

const KEYS = { aws_key_id: "KEY", aws_sec_key: "secret" };
const ROLE = { role_arn: "arn:aws:iam::1:role/logs", role_session_name: "router" };
const keyOf = async (settings) => (await credentialsOf(settings, "eu-west-1")()).accessKeyId;
let sts;

beforeEach(async () => {
  sts = await tokenService();
  isolateAws(sts.url, { AWS_ACCESS_KEY_ID: "ENVKEY", AWS_SECRET_ACCESS_KEY: "env-secret" });
});

describe("credentials", () => {
  test("come from stated keys, or else the environment", async () => {
    expect(await keyOf(KEYS)).toBe("KEY");
    expect(await keyOf({})).toBe("ENVKEY");
    await expect(keyOf({ aws_key_id: "KEY" })).rejects.toThrow("secret key is empty");
  });

  test("come from a profile of a shared file", async () => {
    const folder = scratchFolder({ file: "[logs]\r\naws_access_key_id = FILEKEY\r\naws_secret_access_key = s\r\n" });
    expect(await keyOf({ shared_credentials: { path: `${folder}/file`, profile_name: "logs" } })).toBe("FILEKEY");
  });

  test("come from a command, whose output no message repeats", async () => {
    expect(await keyOf({ aws_credential_process: `echo '{"AccessKeyId":"RUN","SecretAccessKey":"s"}'` })).toBe("RUN");
    for (const command of ["echo hunter2", "echo hunter2 >&2; exit 3"]) {
      const { message } = await keyOf({ aws_credential_process: command }).catch((error) => error);
      expect(message).toContain("the credential process");
      expect(message).not.toContain("hunter2");
    }
  });

  test("of an assumed role are asked for once, with the stated keys", async () => {
    const role = {
      ...ROLE,
      external_id: "ours",
      duration_seconds: 900,
      sts_region: "us-west-2",
      sts_endpoint_url: sts.url,
    };
    const credentials = credentialsOf({ ...KEYS, assume_role_credentials: role }, "eu-west-1");
    await credentials();
    expect(await credentials()).toMatchObject({ accessKeyId: "ROLEKEY", sessionToken: "role-token" });
    expect(sts.asked()).toMatchObject([
      { Action: "AssumeRole", RoleArn: ROLE.role_arn, ExternalId: "ours", DurationSeconds: "900" },
    ]);
    expect(signerOf(sts.requests[0], "secret")).toBe("KEY/us-west-2/sts");
  });

  test("of a web identity come for the token in a file", async () => {
    const file = `${scratchFolder({ token: "jwt" })}/token`;
    const web = { ...ROLE, web_identity_token_file: file, sts_endpoint_url: sts.url };
    expect(await keyOf({ web_identity_credentials: web })).toBe("ROLEKEY");
    expect(sts.asked()).toMatchObject([{ Action: "AssumeRoleWithWebIdentity", WebIdentityToken: "jwt" }]);
  });

  test("of the machine are the container's, and respect the switch for the instance's", async () => {
    const settings = { instance_profile_credentials: { http_open_timeout: 30, http_read_timeout: 1 } };
    await expect(keyOf(settings)).rejects.toThrow("AWS_EC2_METADATA_DISABLED");
    expect(sts.requests).toEqual([]);
    const body = JSON.stringify({
      AccessKeyId: "TASK",
      SecretAccessKey: "s",
      Token: "t",
      Expiration: "2099-01-01T00:00:00Z",
    });
    vi.stubEnv("AWS_CONTAINER_CREDENTIALS_FULL_URI", (await httpReceiver(() => ({ status: 200, body }))).url);
    expect(await keyOf(settings)).toBe("TASK");
    const { ip_address } = credentialParams.instance_profile_credentials.info.section.params;
    expect(() => ip_address.parse("127.0.0.1")).toThrow("AWS_EC2_METADATA_SERVICE_ENDPOINT");
  });
});

describe("a signed request", () => {
  async function received(sign) {
    const receiver = await httpReceiver();
    const client = new HttpClient({ connectTimeout: [30, ""], answerTimeout: [30, ""] });
    const url = `${receiver.url}/logs%2A/_bulk?b=x%20y&a=2&a=1&flag`;
    await client.request(
      await sign({ url, method: "POST", headers: { "content-type": "text/plain" }, body: Buffer.from("é") }),
    );
    await client.close();
    return receiver.requests[0];
  }

  test("covers the path, the query, the host and the body", async () => {
    const request = await received(requestSigner("osis", "eu-west-1", credentialsFrom.keys("KEY", "secret")));
    expect(signerOf(request, "secret")).toBe("KEY/eu-west-1/osis");
    expect(request.headers.authorization).toContain("content-type;host;x-amz-content-sha256;x-amz-date");
    expect(signerOf({ ...request, raw: Buffer.from("e") }, "secret")).toBe("a wrong signature");
  });

  test("for an OpenSearch <endpoint> carries the token of its role", async () => {
    const endpoint = {
      region: "eu-west-1",
      aws_service_name: "aoss",
      assume_role_arn: ROLE.role_arn,
      assume_role_session_name: "x",
    };
    const request = await received(endpointSigner(endpoint));
    expect(signerOf(request, "role-secret")).toBe("ROLEKEY/eu-west-1/aoss");
    expect(request.headers["x-amz-security-token"]).toBe("role-token");
    expect(signerOf(sts.requests[0], "env-secret")).toBe("ENVKEY/eu-west-1/sts");
  });
});

test.each([
  ["", "env-secret", "ENVKEY/eu-west-1/osis"],
  [`aws_role_arn ${ROLE.role_arn}`, "role-secret", "ROLEKEY/eu-west-1/osis"],
])("the http output signs its compressed body under %j", async (role, secret, signer) => {
  const receiver = await httpReceiver();
  const auth = `<auth>\nmethod aws_sigv4\naws_service osis\naws_region eu-west-1\n${role}\n</auth>`;
  const router = await startRouter(
    `${PROBE}<match **>\n@type http\nendpoint ${receiver.url}/in?a=b\ncompress gzip\n${auth}\n</match>`,
  );
  await router.emit("app", { n: 1 });
  await router.stop();
  expect(signerOf(receiver.requests[0], secret)).toBe(signer);
});

test("a token for MSK is a URL that is signed for connecting", async () => {
  const token = await mskTokens("eu-west-1", credentialsFrom.keys("KEY", "secret"))();
  const { host, searchParams } = new URL(Buffer.from(token, "base64url").toString());
  expect(host).toBe("kafka.eu-west-1.amazonaws.com");
  expect(Object.fromEntries(searchParams)).toMatchObject({
    Action: "kafka-cluster:Connect",
    "X-Amz-Credential": expect.stringMatching(/^KEY\/\d{8}\/eu-west-1\/kafka-cluster\/aws4_request$/),
    "X-Amz-Signature": expect.stringMatching(/^[0-9a-f]{64}$/),
  });
});
