import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { spanOf } from "../../../lib/index.ts";
import { httpReceiver } from "../../support/peers.js";
import { CAPTURE, loadRouter, PROBE, startRouter } from "../../support/router.js";
import { eventually, scratchFolder } from "../../support/scratch.js";

const http = (url, buffer = "") => `@type http\nendpoint ${url}\n<buffer>\n${buffer}\n</buffer>`;
const match = (body, pattern = "**") => `${PROBE}<match ${pattern}>\n${body}\n</match>\n`;
const copy = (...urls) => match(`@type copy\n${urls.map((url) => `<store>\n${http(url)}\n</store>\n`).join("")}`);
const DOWN = { down: true };

async function leaveBacklog(config, record = { n: 1 }, folder = scratchFolder()) {
  const router = await startRouter(config, { folder });
  await router.emit("app", record);
  await router.stop();
  return { folder };
}

test.each(["", "@type memory"])("a backlog outlasts a stop and the mending of a wrong host (%j)", async (type) => {
  const [wrong, right] = [await httpReceiver(undefined, DOWN), await httpReceiver()];
  await startRouter(match(http(right.url, type)), await leaveBacklog(match(http(wrong.url, type))));
  await eventually(() => expect(right.records()).toEqual([{ n: 1 }]));
});

test("like stores keep their own backlogs when they are added or reordered", async () => {
  const [a, b] = [await httpReceiver(undefined, DOWN), await httpReceiver(undefined, DOWN)];
  const state = await leaveBacklog(copy(a.url), { n: 1 });
  await leaveBacklog(copy(b.url, a.url), { n: 2 }, state.folder);
  await Promise.all([a.up(), b.up()]);
  await startRouter(copy(a.url, b.url), state);
  await eventually(() => expect([a.records(), b.records()]).toEqual([[{ n: 1 }, { n: 2 }], [{ n: 2 }]]));
});

test("chunks that no output claims are reported, and kept", async () => {
  const receiver = await httpReceiver(undefined, DOWN);
  const state = await leaveBacklog(match(http(receiver.url)));
  const other = await startRouter(match(http(receiver.url), "renamed"), state);
  expect(other.log.join()).toContain("no output claims the chunks");
  await other.stop();
  await receiver.up();
  await startRouter(match(http(receiver.url)), state);
  await eventually(() => expect(receiver.records()).toEqual([{ n: 1 }]));
});

test("no folder is made until one is needed, and one that cannot be made is refused with the ways out", async () => {
  const plain = await startRouter(PROBE + CAPTURE);
  await plain.emit("app", {});
  expect(existsSync(join(plain.folder, "state"))).toBe(false);
  const { router } = await loadRouter(
    `<system>\nroot_dir %DIR%/test.conf/state\n</system>\n${match(http("http://127.0.0.1:9"))}`,
  );
  await expect(router.start()).rejects.toThrow(/root_dir.*@type memory/);
});

const withQuota = (limits) =>
  `<system>\n<dead_letters>\n${limits}\n</dead_letters>\n</system>\n${PROBE}<filter bad>\n@type inline\ncode throw new Error("no")\n</filter>\n${CAPTURE}`;

test("at the dead letters' quota, only the route that makes them pushes back, and nothing is evicted", async () => {
  const router = await startRouter(withQuota("total_limit_size 1k"));
  let sent = 0;
  while (router.probe.admits("bad")) await router.emit("bad", { n: sent++ });
  expect(router.probe.admits("good")).toBe(true);
  expect(router.deadLetters()).toHaveLength(sent);
  expect(router.log.join()).toMatch(/no more room.*evict_oldest/);
});

test("unparsable input is kept newest first up to its cap, and each eviction is counted", async () => {
  const router = await startRouter(withQuota("unparsed_limit_size 4k"));
  const [input] = router.router.plugins;
  for (let n = 0; n < 100; n++) {
    input.rejectUnparsed("app", spanOf(`line ${n}`), "no match");
    await router.probe.submit();
  }
  const letters = router.deadLetters();
  expect(letters.at(-1)).toMatchObject({ tag: "app", bytes: "line 99", reason: "no match", kind: "input" });
  expect(letters.length).toBeLessThan(40);
  expect(letters.length + router.router.counters.dropped.get("dead_letter_evicted")).toBe(100);
});
