import { readdirSync, readlinkSync, symlinkSync, utimesSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { CAPTURE, refusalOf } from "../../../support/router.js";
import { eventually, writeFiles } from "../../../support/scratch.js";
import { HEAD, numbered, POS, startTail, tailBench, tailSource, textOf } from "../../../support/tail.js";

test("a file that is there at the start is followed from its end, and a later one from its beginning", async () => {
  const tail = await startTail("path %DIR%/logs/**/*.log", { "logs/a.log": "old\n" });
  tail.append("logs/a.log", "new\n");
  writeFiles(tail.folder, { "logs/deep/er/b.log": "later\n" });
  await tail.getsOnly(["new", "later"]);
});

test("patterns follow Ruby's rules, and leave out what is excluded and the source's own state", async () => {
  const names = ["a(1)+!.log", "b.log", "skip.log", ".hidden", "folder/c.log"];
  const files = Object.fromEntries(names.map((name) => [`logs/${name}`, `${name}\n`]));
  const body = `path %DIR%/logs/*(1)+!.log,%DIR%/logs/*\nexclude_path %DIR%/logs/sk*\npos_file %DIR%/logs/p\n${HEAD}`;
  const tail = await startTail(body, files);
  await tail.getsOnly(["a(1)+!.log", "b.log"]);
  await tail.start();
  tail.append("logs/b.log", "more\n");
  await tail.getsOnly(["a(1)+!.log", "b.log", "more"]);
});

test("braces work with another path_delimiter, and a path may hold the date", async () => {
  const year = new Date().getUTCFullYear();
  const files = { [`a-${year}.log`]: "a\n", [`b-${year}.log`]: "b\n", [`c-${year}.log`]: "c\n", "a-1999.log": "x\n" };
  const tail = await startTail(`path %DIR%/{a,b}-%Y.log\npath_delimiter |\nglob_policy always\n${HEAD}`, files);
  await tail.getsOnly(["a", "b"]);
});

test("the tag, the path and the offset tell where a line came from, through a link too", async () => {
  const tail = tailBench(`path %DIR%/*.log\ntag t.*\npath_key file\noffset_key $.log.offset\n${HEAD}`, {
    "real/0.txt": "één\r\ntwo\n",
  });
  symlinkSync(tail.path("real/0.txt"), tail.path("a.log"));
  await tail.start();
  tail.append("real/0.txt", "three\n");
  await tail.gets(["één", "two", "three"]);
  expect(tail.events().map(({ record }) => record.log.offset)).toEqual([0, 7, 11]);
  expect(tail.events()[2].record.file).toBe(tail.path("a.log"));
  expect(tail.events()[2].tag).toBe(`t${tail.path("a.log").replaceAll("/", ".")}`);
});

test("old files are passed over until they change, or followed from their end", async () => {
  for (const [setting, expected] of [
    ["limit_recently_modified", ["fresh", "old", "new"]],
    ["ignore_older", ["fresh", "new"]],
  ]) {
    const tail = tailBench(`path %DIR%/*.log\n${setting} 1h\nrefresh_interval 0.05\n${HEAD}`, {
      "old.log": "old\n",
      "fresh.log": "fresh\n",
    });
    utimesSync(tail.path("old.log"), 1000, 1000);
    await tail.start();
    await tail.gets(["fresh"]);
    tail.append("old.log", "new\n");
    await tail.getsOnly(expected);
  }
});

test("files are followed without inotify", async () => {
  const tail = await startTail("enable_stat_watcher false");
  tail.append("app.log", "one\n");
  await tail.gets(["one"]);
  tail.append("app.log", "two\n");
  await tail.gets(["one", "two"]);
});

test("a line that is too long is a dead letter, and a hole is no line", async () => {
  const content = `${"\0".repeat(700_000)}first\n${"x".repeat(1_200_000)}\nlast\n`;
  const tail = await startTail(`max_line_size 1k\n${HEAD}`, { "app.log": content });
  await tail.getsOnly(["first", "last"]);
  expect(tail.run.deadLetters().map(({ reason }) => reason)).toEqual([expect.stringContaining("max_line_size")]);
});

test("UTF-16 is read if it is named, and pointed out if not", async () => {
  const files = { "app.log": Buffer.from("\ufeff한국어\r\n", "utf16le") };
  await (await startTail(`${HEAD}\nfrom_encoding UTF-16LE`, files)).getsOnly(["한국어"]);
  const unnamed = await startTail(HEAD, files);
  await eventually(() => expect(unnamed.run.log.join()).toContain("from_encoding"));
});

test("a flooding file does not keep a quiet one waiting", async () => {
  const flood = textOf(numbered("x".repeat(4000), 1500));
  const tail = await startTail(`path %DIR%/*.log\n${HEAD}`, { "a.log": flood, "b.log": "" });
  tail.append("b.log", "quiet\n");
  await eventually(() => expect(tail.events().length).toBe(1501));
  expect(tail.messages().indexOf("quiet")).toBeLessThan(1400);
});

test("more files are followed than are kept open", async () => {
  const names = numbered("f", 60);
  const files = Object.fromEntries(names.map((name) => [`logs/${name}`, `${name}\n`]));
  const tail = await startTail(`path %DIR%/logs/*\nmax_open_files 5\n${HEAD}`, files);
  for (const name of names) tail.append(`logs/${name}`, `${name} again\n`);
  await tail.getsInAnyOrder(names.flatMap((name) => [name, `${name} again`]));
  expect(openFilesIn(tail.path("logs/"))).toBe(5);
});

test("a quiet file is closed, and opened again when it grows", async () => {
  const tail = await startTail(`close_inactive 0.05\n${HEAD}`, { "app.log": "one\n" });
  await eventually(() => expect(openFilesIn(tail.path("app.log"))).toBe(0));
  tail.append("app.log", "two\n");
  await tail.gets(["one", "two"]);
});

function openFilesIn(prefix) {
  const targetOf = (descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`);
    } catch {
      return "";
    }
  };
  return readdirSync("/proc/self/fd").filter((descriptor) => targetOf(descriptor).startsWith(prefix)).length;
}

test("a group's limit holds its files back, and no others", async () => {
  const group = `<group>\npattern /(?<app>\\w+)\\.log$/\nrate_period 1h\n<rule>\nmatch {"app":"/^loud/"}\nlimit 10\n</rule>\n</group>`;
  const lines = (name) => textOf(numbered(name.padEnd(1000, "."), 100));
  const tail = await startTail(`path %DIR%/*.log\n${HEAD}\n${group}`, {
    "loud.log": lines("loud"),
    "calm.log": lines("calm"),
  });
  const count = (name) => tail.messages().filter((message) => message.startsWith(name)).length;
  await eventually(() => expect([count("calm"), count("loud")]).toEqual([100, 16]));
});

test("a .gz file is read once, whatever it is renamed to", async () => {
  const lines = numbered("line", 3000);
  const tail = await startTail(`path %DIR%/*.gz\n${HEAD}`, { "a.gz": gzipSync(lines.join("\n")) });
  await tail.getsOnly(lines);
  tail.rename("a.gz", "b.gz");
  tail.append("c.gz", gzipSync("other\n"));
  await tail.start();
  await tail.getsOnly([...lines, "other"]);
});

test("a .gz file that is still being written is read on when it grows", async () => {
  const lines = numbered("line", 3000);
  const packed = gzipSync(textOf(lines));
  const tail = await startTail(`path %DIR%/*.gz\n${HEAD}`, { "a.gz": packed.subarray(0, 2000) });
  await eventually(() => expect(tail.run.log.join()).toContain("unfinished or damaged"));
  tail.append("a.gz", packed.subarray(2000));
  await tail.getsOnly(lines);
});

test.each([
  ["path_delimiter /", "their own meaning"],
  ["glob_policy always", "path_delimiter"],
  ["enable_stat_watcher false\nenable_watch_timer false", "cannot both be false"],
  ["encoding Klingon", "no known encoding"],
  ["from_encoding UTF-16", "byte order"],
  ["<multiline>\nnegate true\n</multiline>", "either pattern or grok_pattern"],
  ["<multiline>\npattern ^%{TIME}\n</multiline>", "grok_pattern"],
])("%j is refused", async (body, hint) => {
  expect(await refusalOf(tailSource(body) + CAPTURE)).toContain(hint);
});

test("two sources cannot have one pos_file", async () => {
  expect(await refusalOf(tailSource(POS) + tailSource(`${POS}\ntag other`) + CAPTURE)).toContain("pos_file");
});
