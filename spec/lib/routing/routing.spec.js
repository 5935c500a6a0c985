import { describe, expect, test } from "vitest";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";
import { eventually } from "../../support/scratch.js";

const inline = (code, pattern = "**") => `<filter ${pattern}>\n@type inline\ncode ${code}\n</filter>\n`;
const capture = (name, pattern = "**") => `<match ${pattern}>\n@type capture\nname ${name}\n</match>\n`;
const relabel = (name, pattern = "**") => `<match ${pattern}>\n@type relabel\n@label ${name}\n</match>\n`;
const label = (name, body) => `<label ${name}>\n${body}</label>\n`;
const store = (body, argument = "") => `<store ${argument}>\n${body}\n</store>\n`;
const numbered = (count) => Array.from({ length: count }, (_, n) => ({ n }));
const seen = ({ events }) => events.map(({ name, tag, json }) => `${name} ${tag} ${json}`.trim());

const FAILS_ON_1 = inline(
  'event.set("half", "done"); event.tag = "x"; if (event.get("n") === 1) throw new Error("no ones"); event.tag = "app"',
);

test("the first match ends the list, and only filters before it run", async () => {
  const router = await startRouter(
    PROBE + inline('event.set("early", 1)') + capture("A", "a") + inline('event.set("late", 1)') + capture("rest"),
  );
  for (const tag of ["a", "b"]) await router.emit(tag, {});
  expect(seen(router)).toEqual(['A a {"early":1}', 'rest b {"early":1,"late":1}']);
});

test("a label has its own rules, and @ROOT leads back", async () => {
  const router = await startRouter(
    `<source>\n@type probe\n@label @IN\n</source>\n${label("@IN", relabel("@ROOT", "up") + capture("in"))}${capture("top")}`,
  );
  for (const tag of ["up", "stay"]) await router.emit(tag, {});
  expect(seen(router)).toEqual(["top up {}", "in stay {}"]);
});

test("a tag that matches nothing is counted and warned about", async () => {
  const router = await startRouter(PROBE + capture("", "other"));
  await router.emit("lost", numbered(3));
  expect(router.router.counters.dropped.get("no_match")).toBe(3);
  expect(router.log.join()).toContain('no patterns matched tag="lost"');
});

test("events that a filter emits keep their place, and meet the rules after it", async () => {
  const doubling = inline('if (event.get("n") === 1) context.router.events.add(event.tag, event.time, { n: "extra" })');
  const router = await startRouter(
    PROBE +
      inline('event.set("before", 1)') +
      doubling +
      inline('event.delete("before"); event.set("after", 1)') +
      CAPTURE,
  );
  await router.emit("app", numbered(3));
  expect(router.records()).toEqual([0, "extra", 1, 2].map((n) => ({ n, after: 1 })));
});

test("an event whose tag a filter changes goes on under the new tag", async () => {
  const router = await startRouter(
    PROBE + inline('if (event.get("n")) event.tag = "moved"') + capture("M", "moved") + capture("rest"),
  );
  await router.emit("app", numbered(2));
  expect(seen(router)).toEqual(['rest app {"n":0}', 'M moved {"n":1}']);
});

describe("an event on which a filter throws", () => {
  const config = PROBE + inline('event.set("first", 1)') + FAILS_ON_1 + capture("good");

  test("goes to @ERROR as it reached that filter, and nowhere else", async () => {
    const router = await startRouter(config + label("@ERROR", capture("bad")));
    await router.emit("app", numbered(3));
    expect(seen(router).sort()).toEqual([
      'bad app {"n":1,"first":1}',
      'good app {"n":0,"first":1,"half":"done"}',
      'good app {"n":2,"first":1,"half":"done"}',
    ]);
    expect(router.deadLetters()).toEqual([]);
  });

  test.each([
    ["there is no @ERROR", ""],
    ["@ERROR has no match for it", label("@ERROR", capture("", "other"))],
    ["it fails inside @ERROR too", label("@ERROR", FAILS_ON_1 + CAPTURE)],
    [
      "it fails in a label that @ERROR leads to",
      label("@ERROR", relabel("@MORE")) + label("@MORE", FAILS_ON_1 + CAPTURE),
    ],
  ])("is a dead letter by the time of its receipt if %s", async (_, more) => {
    const router = await startRouter(config + more);
    await router.emit("app", numbered(3));
    expect(router.deadLetters()).toMatchObject([
      { tag: "app", kind: "filter", reason: "no ones", record: { n: 1, first: 1 } },
    ]);
    expect(router.events.length).toBe(2);
  });
});

test("a filter that runs away costs only its event", async () => {
  const router = await startRouter(PROBE + inline('event.set("seen", 1); while (event.get("n") === 1);') + CAPTURE);
  await router.emit("app", numbered(3));
  expect(router.records()).toEqual([
    { n: 0, seen: 1 },
    { n: 2, seen: 1 },
  ]);
  expect(router.deadLetters()).toMatchObject([{ record: { n: 1 }, reason: expect.stringContaining("took more than") }]);
});

test("a routing loop is stopped and named", async () => {
  const router = await startRouter(PROBE + relabel("@A") + label("@A", relabel("@B")) + label("@B", relabel("@A")));
  await router.emit("app", { n: 1 });
  expect(router.deadLetters()).toMatchObject([
    { record: { n: 1 }, reason: expect.stringMatching(/routing loop: app in @[AB] -> app in @[AB] -> /) },
  ]);
});

test("the router's own log is routed, and does not feed on itself", async () => {
  const router = await startRouter(
    PROBE + label("@FLUENT_LOG", inline('context.log.info("saw a log event")') + CAPTURE),
  );
  await router.emit("lost", {});
  await eventually(() => expect(router.events.map(({ tag }) => tag)).toEqual(["fluent.info", "fluent.warn"]));
  expect(router.events[1].record).toMatchObject({
    tag: "lost",
    message: expect.stringContaining("no patterns matched"),
  });
});

test("copy's stores do not see each other's edits, and one's failure does not skip the next", async () => {
  const stores =
    store("@type null\nnever_flush") + store("@type relabel\n@label @EDIT") + store("@type capture\nname plain");
  const router = await startRouter(
    `${PROBE}<match **>\n@type copy\n${stores}</match>\n${label("@EDIT", inline('event.set("edited", 1)') + capture("edit"))}`,
  );
  await expect(router.emit("app", {})).rejects.toThrow("never_flush");
  expect(seen(router)).toEqual(['edit app {"edited":1}', "plain app {}"]);
});

test("copy hands a fallback store what the one before could not take", async () => {
  const stores = store("@type null\nnever_flush", "ignore_error") + store("@type capture", "ignore_if_prev_success");
  const router = await startRouter(`${PROBE}<match **>\n@type copy\n${stores}</match>`);
  await router.emit("app", { n: 1 });
  expect(router.records()).toEqual([{ n: 1 }]);
});

test("roundrobin takes turns by weight", async () => {
  const router = await startRouter(
    `${PROBE}<match **>\n@type roundrobin\n${store("@type capture\nname a\nweight 2")}${store("@type capture\nname b")}</match>`,
  );
  for (const record of numbered(6)) await router.emit("app", record);
  expect(router.events.map(({ name }) => name).join("")).toBe("abaaba");
});

test("a store may be given a name, which has no effect", async () => {
  const router = await startRouter(`${PROBE}<match **>\n@type copy\n${store("@type capture", "archive")}</match>`);
  await router.emit("app", { n: 1 });
  expect(router.records()).toEqual([{ n: 1 }]);
  expect(router.log.join()).toMatch(/has no effect.*archive/);
});
