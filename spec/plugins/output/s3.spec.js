import { hostname } from "node:os";
import { gunzipSync } from "node:zlib";
import { beforeEach, describe, expect, test } from "vitest";
import { objectStore } from "../../support/aws.js";
import { outputContract } from "../../support/output-contract.js";
import { PROBE, refusalOf, startRouter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const PLAIN = "store_as json\n<format>\n@type json\n</format>";
let s3;

beforeEach(async () => {
  s3 = await objectStore();
});

const config = (body, keys = "time", buffer = "") => `${PROBE}<match **>\n@type s3\n${s3.settings}\n${body}
  <buffer ${keys}>\nflush_mode immediate\nretry_wait 0.01\nretry_max_interval 0.02\n${buffer}\n</buffer>\n</match>`;
const keys = () => [...s3.objects.keys()];
const bodies = () => Array.from(s3.objects.values(), ({ body }) => body);
const isPut = ({ method }) => method === "PUT";

/** Each record becomes a chunk of its own. */
async function write(router, ...records) {
  for (const record of records) {
    const before = s3.objects.size;
    await router.emit("app.web", record);
    await eventually(() => expect(s3.objects.size).toBe(before + 1));
  }
}

outputContract(
  "s3",
  () => ({
    port: s3.port,
    section: (port) => `@type s3\n${s3.settings.replace(s3.port, port)}\n${PLAIN}\npath \${user}\nread_timeout 0.5`,
    stored: () => bodies().flatMap((body) => body.match(/.+/g).map((line) => JSON.parse(line))),
  }),
  { exactlyOnce: true, chunkKeys: "user", poison: { user: "x".repeat(1100) } },
);

describe("objects", () => {
  test("are by default gzipped out_file lines, numbered within the day", async () => {
    await write(await startRouter(config("path logs/")), { n: 1 }, { n: 2 });
    expect(keys()).toEqual(["logs/20231114_0.gz", "logs/20231114_1.gz"]);
    const { bytes, headers } = s3.objects.get("logs/20231114_0.gz");
    expect(gunzipSync(bytes).toString()).toBe('2023-11-14T22:13:20+00:00\tapp.web\t{"n":1}\n');
    expect(headers["content-type"]).toBe("application/x-gzip");
  });

  test.each([
    ["path ./${tag[1]}/%Y/%m/", "timekey 1h", /^\.\/web\/2023\/11\/2023111422_0\.json$/],
    ["time_slice_format %d/%H\nindex_format %03X", "timekey 1h\ntimekey_zone +09:00", /^15\/07_000\.json$/],
    ["s3_object_key_format %{hostname}/%{hex_random}\nhex_random_length 6", "", RegExp(`^${hostname()}/[0-9a-f]{6}$`)],
    ["s3_object_key_format %{uuid_flush}", "", /^\w{8}-\w{4}-4\w{3}-8\w{3}-\w{12}$/],
    ["s3_object_key_format %{date_slice}-${chunk_id}", "timekey 1m", /^202311142213-[0-9a-f]{32}$/],
    ["path logs\ncheck_object false", "", /^logs\/20231114_\d{6}\.json$/],
  ])("are named under %j", async (body, buffer, key) => {
    await write(await startRouter(config(`${PLAIN}\n${body}`, "tag,time", buffer)), { n: 1 });
    expect(keys()[0]).toMatch(key);
  });

  test("take a sender's text in keys and metadata as text", async () => {
    const body = `${PLAIN}\npath logs/\${user}/\ns3_metadata {"from":"\${user} %{index}"}`;
    await write(await startRouter(config(body, "time,user")), { user: "../%{index}?é\r\n" });
    expect(keys()).toEqual(["logs/__/%{index}?é__/20231114_0.json"]);
    expect([...s3.objects.values()][0].headers["x-amz-meta-from"]).toBe("../%{index}?%C3%A9%0D%0A 0");
  });

  test("carry the stated class, encryption, ACL, tags and checksum", async () => {
    const body = `storage_class GLACIER_IR\nuse_server_side_encryption aws:kms\nssekms_key_id k\nacl private
      grant_read id=1\ntagging a=b\nchecksum_algorithm SHA256`;
    await write(await startRouter(config(body)), { n: 1 });
    expect(s3.requests.find(isPut).headers).toMatchObject({
      "x-amz-storage-class": "GLACIER_IR",
      "x-amz-server-side-encryption": "aws:kms",
      "x-amz-server-side-encryption-aws-kms-key-id": "k",
      "x-amz-acl": "private",
      "x-amz-grant-read": "id=1",
      "x-amz-tagging": "a=b",
      "x-amz-checksum-sha256": expect.stringMatching(/^.{44}$/),
    });
  });
});

describe("a write whose answer is lost", () => {
  const FORMATS = ["%{index}", "%{hex_random}", "%{hms_slice}", "%{uuid_flush}", "fixed"];
  test.each(FORMATS.flatMap((format) => [true, false].map((checks) => [format, checks])))(
    "leaves one object under %s with check_object %s, even after a restart",
    async (format, checks) => {
      const text = config(`${PLAIN}\ns3_object_key_format ${format}\ncheck_object ${checks}`);
      s3.interfere = (request, serve) =>
        (s3.objects.size === 0 && (isPut(request) ? serve(request) && 500 : serve(request))) || 500;
      const first = await startRouter(text);
      await write(first, { n: 1 });
      await first.stop();
      s3.interfere = (request, serve) => serve(request);
      const asked = s3.requests.length;
      const second = await startRouter(text, { folder: first.folder });
      await second.stop();
      expect(s3.requests.slice(asked).some(({ url }) => url.includes(keys()[0]))).toBe(true);
      expect(second.log.join("")).not.toContain("failed to flush");
      expect(bodies()).toEqual(['{"n":1}\n']);
    },
  );
});

describe("a key that is taken", () => {
  test("between the question and the write is left to its owner", async () => {
    s3.interfere = (request, serve) => {
      if (isPut(request) && s3.objects.size === 0)
        serve({ ...request, headers: { "x-amz-meta-router-chunk": "other" }, body: "theirs" });
      return serve(request);
    };
    await (await startRouter(config(PLAIN))).emit("app", { n: 1 });
    await eventually(() => expect(bodies()).toEqual(["theirs", '{"n":1}\n']));
  });

  test("is passed over where objects may not be read", async () => {
    s3.interfere = (request, serve) => (isPut(request) ? serve(request) : 403);
    const text = config(`${PLAIN}\ncheck_object false\ns3_object_key_format %{index}`);
    await write(await startRouter(text), { n: 1 });
    await write(await startRouter(text), { n: 2 });
    expect(keys()).toEqual(["0", "1"]);
  });

  test("is replaced only under overwrite", async () => {
    const body = `${PLAIN}\ns3_object_key_format fixed`;
    const careful = await startRouter(config(body));
    await write(careful, { n: 1 });
    await careful.emit("app", { n: 2 });
    await eventually(() => expect(careful.log.join("")).toContain("put %{index} in s3_object_key_format"));
    expect(bodies()).toEqual(['{"n":1}\n']);
    await (await startRouter(config(`${body}\noverwrite true`))).emit("app", { n: 3 });
    await eventually(() => expect(bodies()).toEqual(['{"n":3}\n']));
  });

  test("is still noticed by a service without conditional writes", async () => {
    s3.interfere = (request, serve) => (request.headers["if-none-match"] ? 501 : serve(request));
    const router = await startRouter(config(PLAIN));
    await write(router, { n: 1 }, { n: 2 });
    expect(s3.requests.filter(({ status }) => status === 501)).toHaveLength(1);
    expect(router.log.join("")).toContain("no conditional writes");
  });
});

test.each([
  ["s3_object_key_format %{uuid}", "there is no placeholder %{uuid}"],
  ["path ${tag}/", "needs tag among the chunk keys"],
  ["index_format %s", "it must be %d"],
  ["store_as parquet", "use gzip, json, text or zstd"],
])("%s is refused", async (body, message) => {
  expect(await refusalOf(config(body))).toContain(message);
});
