import { expect, test } from "vitest";
import { startCommand } from "../../support/command.js";
import { post } from "../../support/peers.js";
import { CAPTURE, PROBE, refusalOf, startRouter } from "../../support/router.js";
import { freePort, HOST } from "../../support/scratch.js";

const FILTER = "<filter app>\n@type script\nfile %DIR%/script.mjs\n</filter>\n";
const withScript = (code) => ({ files: { "script.mjs": code } });

async function run(code, records) {
  const router = await startRouter(PROBE + FILTER + CAPTURE, withScript(code));
  await router.emit("app", records);
  return router;
}

test("edits, drops and emits, with state between events", async () => {
  const code = `let seen = 0;
    export default (event, emit) => {
      if (event.get("drop")) return false;
      if (event.has("copy")) emit("extra", event.time, { copy: event.get("copy") });
      event.set("seen", ++seen);
    };`;
  const router = await run(code, [{}, { drop: true }, { copy: 7 }]);
  expect(router.events.map(({ tag, json }) => `${tag} ${json}`)).toEqual([
    'app {"seen":1}',
    'extra {"copy":7}',
    'app {"copy":7,"seen":2}',
  ]);
});

test("a batch that takes longer than the watchdog allows shows the script each event once", async () => {
  const code = `let seen = 0;
    export default (event) => { event.set("seen", ++seen); for (const end = performance.now() + 0.2; performance.now() < end; ); }`;
  const router = await run(
    code,
    Array.from({ length: 3000 }, () => ({})),
  );
  expect(router.records().at(-1)).toEqual({ seen: 3000 });
});

test.each([
  ['throw new Error("no")', "no"],
  ["for (;;);", "took more than"],
  ["event.tag = 1", "a tag must be a string"],
  ["return Promise.reject(1)", "must not be async"],
])("%s costs its own event, and what that emitted", async (failure, reason) => {
  const code = `export default (event, emit) => { if (event.has("bad")) { emit("x", event.time, {}); ${failure} } }`;
  const router = await run(code, [{ bad: 1 }, { good: 1 }]);
  expect(router.records()).toEqual([{ good: 1 }]);
  expect(router.deadLetters()).toMatchObject([{ tag: "app", reason: expect.stringContaining(reason) }]);
});

test.each([
  ["export const other = 1;", "exports no function as default"],
  ["export default async () => {};", "must not be async"],
])("refuses %s", async (code, message) => {
  expect(await refusalOf(FILTER, withScript(code))).toContain(message);
});

test("the built command loads CommonJS too", async () => {
  const port = await freePort();
  const config = `<source>\n@type http\nbind ${HOST}\nport ${port}\n</source>\n${FILTER.replace("%DIR%/script.mjs", "s.cjs")}<match app>\n@type stdout\n</match>`;
  const router = await startCommand(config, {
    files: { "s.cjs": 'module.exports = (event) => event.set("by", "script");' },
  });
  await post(port, "/app", {});
  await router.stop();
  expect(router.stdout).toContain('app: {"by":"script"}');
});
