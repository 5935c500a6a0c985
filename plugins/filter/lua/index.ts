import {
  BadInput,
  defineFilter,
  type EventTime,
  ignore,
  messageOf,
  now,
  param,
  SettingError,
  type Value,
  type ValueMap,
  withinSeconds,
} from "../../../lib/index.ts";
import { checkedTag, Emitted } from "../script/emitted.ts";
import type { Interpreter } from "./interpreter.ts";

const hook = (when: string) => param.name(`${when}: the name of a function, or a function written out.`);

const params = {
  version: param.choice("Vector's version of this transform.", ["2"]).default("2"),
  source: param.string("Lua that runs first, to define functions and variables.").default(""),
  search_dirs: param.list("Folders in which `require` looks for modules.").default("[]"),
  hooks: param.section("What to call, and when.", {
    init: hook("Called with `emit` before the first event").optional(),
    process: hook("Called with each event and `emit`; an event that is not emitted is dropped"),
    shutdown: hook("Called with `emit` at a stop or a reload").optional(),
  }),
  timer: param
    .section("Something to call regularly, from the first event on.", {
      interval_seconds: param.duration("How often."),
      handler: hook("Called with `emit`"),
    })
    .many(),
  metric_tag_values: param.ignored("A script sees a metric's tags as its record holds them."),
};

interface Made {
  readonly tag: string;
  readonly time: EventTime;
  readonly record: ValueMap;
}

/** What the table leaves out of the tag and the time comes from `origin`. */
function eventFrom(table: Value, origin: { tag: string; time: EventTime }): Made {
  const fields: ValueMap = table instanceof Map ? table : new Map();
  const record = fields.get("log") ?? fields.get("metric");
  if (!(record instanceof Map)) throw new BadInput("emit needs a table whose log or metric is a table of fields");
  const seconds = fields.get("seconds") ?? origin.time.seconds;
  const nanoseconds = fields.get("nanoseconds") ?? (fields.has("seconds") ? 0 : origin.time.nanoseconds);
  if (
    !Number.isInteger(seconds) ||
    !(Number.isInteger(nanoseconds) && Number(nanoseconds) >= 0 && Number(nanoseconds) < 1e9)
  )
    throw new BadInput("an event's seconds and nanoseconds must be integers, the latter from 0 to 999999999");
  const time = { seconds: Number(seconds), nanoseconds: Number(nanoseconds) };
  return { tag: checkedTag(fields.get("tag") ?? origin.tag), time, record };
}

export default defineFilter({
  type: "lua",
  summary: "Runs Lua 5.4 on each event, with the hooks and timers of Vector's transform.",
  params,
  async open({ source, search_dirs, hooks, timer }, context) {
    const { Interpreter, HOOK_SECONDS } = await import("./interpreter.ts");
    const handlers = timer.map(({ handler }, index) => [`timer ${index + 1}`, handler] as const);
    const stated = Object.entries(hooks).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const load = () => Interpreter.load({ source, searchDirs: search_dirs, hooks: new Map([...stated, ...handlers]) });
    let lua = await load().catch((error: unknown) => {
      throw new SettingError("source", `the Lua cannot be loaded: ${messageOf(error)}`);
    });
    /** An interpreter that has never been interrupted, ready for the next time. */
    let spare: Promise<unknown> | Interpreter | undefined;
    let initialized = false;
    let lastTag: string | undefined;
    const emitted = new Emitted();
    const add = ({ tag, time, record }: Made) => emitted.add(tag, time, record);

    function recover(): void {
      context.log.warnRarely("the script was stopped for taking too long, and starts afresh");
      if (spare instanceof Interpreter) [lua, spare] = [spare, undefined];
      else lua.reset();
      spare ??= load().then((loaded) => {
        spare = loaded;
      }, ignore);
      initialized = false;
    }

    function callBetweenEvents(name: string, tag: string): void {
      emitted.clear();
      withinSeconds(HOOK_SECONDS, () => lua.call(name, [], (table) => add(eventFrom(table, { tag, time: now() }))));
      emitted.moveTo(context.router.events);
    }

    function prepare(tag: string): void {
      if (lua.interrupted) recover();
      if (!initialized) callBetweenEvents("init", tag);
      initialized = true;
    }

    function tick(name: string): void {
      if (lastTag === undefined) return;
      prepare(lastTag);
      callBetweenEvents(name, lastTag);
    }

    for (const [index, { interval_seconds }] of timer.entries())
      context.every(interval_seconds, () => tick(`timer ${index + 1}`));

    return {
      flush() {
        tick("shutdown");
        lastTag = undefined;
      },
      filter(event) {
        const { tag, seconds, nanoseconds } = event;
        lastTag = tag;
        prepare(tag);
        emitted.clear();
        // The last one emitted takes the event's own place.
        let last: Made | undefined;
        const table = new Map<string, Value>(Object.entries({ log: event.toMap(), tag, seconds, nanoseconds }));
        lua.call("process", [table], (made) => {
          if (last) add(last);
          last = eventFrom(made, event);
        });
        if (!last) return false;
        event.replace(last.record);
        event.time = last.time;
        event.tag = last.tag;
        emitted.moveTo(context.router.events);
        return true;
      },
    };
  },
});
