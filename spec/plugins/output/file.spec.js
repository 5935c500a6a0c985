import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { decodeMulti } from "@msgpack/msgpack";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ChunkKeys } from "../../../lib/buffer/chunk-key.ts";
import { expandPath, Template } from "../../../lib/index.ts";
import { httpReceiver } from "../../support/peers.js";
import { loadRouter, PROBE, refusalOf, startRouter, T0 } from "../../support/router.js";
import { eventually, freePort, HOST } from "../../support/scratch.js";

const JSON_LINES = "<format>\n@type json\n</format>";
const buffer = (keys, more = "") => `<buffer ${keys}>\n${more}\n</buffer>`;
const file = (path, ...lines) =>
  `${PROBE}<match **>\n@type file\npath %DIR%/out/${path}\n${lines.join("\n")}\n</match>`;
const later = (seconds) => ({ seconds: T0.seconds + seconds, nanoseconds: 0 });

/** Every file under out/, hidden ones included. */
function filesOf({ folder }, read = (bytes) => bytes.toString()) {
  const out = join(folder, "out");
  const names = readdirSync(out, { recursive: true }).filter((name) => statSync(join(out, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, read(readFileSync(join(out, name)))]));
}

async function written(config, events, options) {
  const router = await startRouter(config, options);
  for (const [tag, record, time] of events) await router.emit(tag, record, time);
  await router.stop();
  return router;
}

describe("names", () => {
  test.each([
    ["app", "", "app.20231114_0.log"],
    ["app", "append true", "app.20231114.log"],
    ["app", buffer("time", "timekey 10m"), "app.202311142210_0.log"],
    ["app.*.json", buffer("time", "timekey 1h"), "app.2023111422_0.json"],
    ["%Y/%m/%d/app", "path_suffix .txt\ncompress gz", "2023/11/14/app_0.txt.gz"],
    ["app", "time_slice_format %Y-%m-%d_%H", "app.2023-11-14_22_0.log"],
    ["app.txt", `add_path_suffix false\nappend true\n${buffer("[]")}`, "app.txt"],
    ["${tag[1]}/${level}-${gone}", buffer("tag,level,gone"), "web/info-__missing___0.log"],
  ])("path %s with %j is %s", async (path, more, name) => {
    const router = await written(file(path, more), [["app.web", { level: "info" }]]);
    expect(Object.keys(filesOf(router))).toEqual([name]);
  });

  test.each([
    ["${tag}", buffer("time"), "needs tag among the chunk keys"],
    ["app", buffer("level"), "does not name the chunk key level"],
    ["${tag}/%Y%m%d", buffer("tag"), "needs time among the chunk keys"],
    ["app.*", buffer("[]"), "stands for the time"],
    ["%Y%m%d/app", buffer("time", "timekey 1h"), "add %H"],
    ["app", `time_slice_format %Y%m%d\n${buffer("time", "timekey 1h")}`, "windows of 3600 seconds"],
  ])("path %s with %j is refused", async (path, more, message) => {
    expect(await refusalOf(file(path, more))).toContain(message);
  });

  test("a number that is taken is passed over", async () => {
    const config = file("app", JSON_LINES, buffer("[]", "chunk_limit_records 1"));
    const router = await written(config, [["a", [{ n: 1 }, { n: 2 }]]], { files: { "out/app_1.log": "older\n" } });
    expect(filesOf(router)).toEqual({ "app_0.log": '{"n":1}\n', "app_1.log": "older\n", "app_2.log": '{"n":2}\n' });
  });
});

describe("a sender's text", () => {
  test("stays inside the folder", async () => {
    const places = ["../up", "/root", "..", "a/./b", "nul\0"];
    const config = file("${place}/x", "append true", buffer("place"));
    const router = await written(config, [["a", places.map((place) => ({ place }))]]);
    expect(Object.keys(filesOf(router)).sort()).toEqual(
      ["__/up", "root", "__", "a/_/b", "nul_"].map((place) => `${place}/x.log`).sort(),
    );
  });

  test("cannot climb with any template", () => {
    const keys = new ChunkKeys(["a", "b"]);
    const value = fc.string({ unit: fc.constantFrom(".", "/", "x"), maxLength: 4 });
    const template = fc.constantFrom("${a}${b}/f", "${a}/${b}", ".${a}.${b}/f", "${a}.${b}/f", "${a}..${b}/f");
    fc.assert(
      fc.property(template, value, value, (text, a, b) => {
        let path = "";
        try {
          path = expandPath(new Template(text, keys), { key: { values: [a, b] } });
        } catch (error) {
          expect(error.kind).toBe("hopeless");
        }
        expect(path).not.toMatch(/^\/|(?:^|\/)\.\.(?:\/|$)/);
      }),
    );
  });

  test("that makes too long a name becomes a dead letter, and blocks nothing", async () => {
    const router = await written(file("${name}", buffer("name")), [["a", [{ name: "x".repeat(300) }, { name: "ok" }]]]);
    expect(Object.keys(filesOf(router))).toEqual(["ok_0.log"]);
    expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining("ENAMETOOLONG") }]);
  });
});

test.each(["true", "false"])("gzip with append %s holds every line of a large chunk", async (append) => {
  const records = Array.from({ length: 3000 }, (_, n) => ({ n, text: "x".repeat(1000) }));
  const config = file("app", JSON_LINES, "compress gzip", `append ${append}`, buffer("[]"));
  const texts = Object.values(
    filesOf(await written(config, [["a", records]]), (bytes) => gunzipSync(bytes).toString()),
  );
  expect(texts.join("|") === records.map((record) => `${JSON.stringify(record)}\n`).join("")).toBe(true);
});

test("two outputs can append to one file", async () => {
  const store = `<store>\n@type file\npath %DIR%/out/app\nappend true\n${JSON_LINES}\n${buffer("[]", "chunk_limit_records 1")}\n</store>`;
  const router = await written(`${PROBE}<match **>\n@type copy\n${store}\n${store}\n</match>`, [["a", [{}, {}, {}]]]);
  expect(filesOf(router)).toEqual({ "app.log": "{}\n".repeat(6) });
});

test("<system>'s permissions hold whatever the umask", async () => {
  const system = "<system>\nfile_permission 0666\ndir_permission 0777\n</system>\n";
  const { folder } = await written(system + file("deep/app", buffer("[]")), [["a", {}]]);
  const modes = ["out", "out/deep", "out/deep/app_0.log"].map((name) => statSync(join(folder, name)).mode & 0o777);
  expect(modes).toEqual([0o777, 0o777, 0o666]);
});

test("symlink_path follows the newest window", async () => {
  const config = file("app", "append true", "symlink_path %DIR%/current", "symlink_path_use_relative true");
  const { folder } = await written(config, [
    ["a", {}, later(86_400)],
    ["a", {}, later(0)],
  ]);
  expect(readlinkSync(join(folder, "current"))).toBe("out/app.20231115.log");
});

test("loading the configuration makes no folder", async () => {
  expect(existsSync(join((await loadRouter(file("app"))).folder, "out"))).toBe(false);
});

describe("secondary_file", () => {
  const secondary = (more) => `<secondary>\n@type secondary_file\ndirectory %DIR%/out\n${more}\n</secondary>`;
  const GIVE_UP = buffer("tag", "flush_mode immediate\nretry_max_times 0");
  const saved = async (output, more, read) => {
    const router = await startRouter(`${PROBE}<match **>\n${output}\n${GIVE_UP}\n${secondary(more)}\n</match>`);
    await router.emit("app", { n: 1 });
    await eventually(() => expect(Object.keys(filesOf(router))).toContainEqual(expect.stringMatching(/^\w/)));
    await router.stop();
    return filesOf(router, read);
  };

  test("writes what the output would have", async () => {
    const { url } = await httpReceiver(() => 500);
    expect(await saved(`@type http\nendpoint ${url}`, "basename ${tag}\nappend true")).toEqual({ app: '{"n":1}\n' });
  });

  test("writes MessagePack entries for an output without a formatter", async () => {
    const output = `@type forward\n<server>\nhost ${HOST}\nport ${await freePort()}\n</server>`;
    expect(await saved(output, "compress gzip", (bytes) => [...decodeMulti(gunzipSync(bytes))])).toEqual({
      "dump.bin.0.gz": [[expect.anything(), { n: 1 }]],
    });
  });

  test("is refused elsewhere", async () => {
    expect(await refusalOf("<match **>\n@type secondary_file\ndirectory out\n</match>")).toContain(
      "only in <secondary>",
    );
  });
});
