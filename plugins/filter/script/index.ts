import { createHash } from "node:crypto";
import { pathToFileURL } from "node:url";
import {
  BadInput,
  type Context,
  defineFilter,
  type Event,
  ignore,
  messageOf,
  param,
  SettingError,
} from "../../../lib/index.ts";
import { checkedTag, Emitted } from "./emitted.ts";

type Script = (event: Event, emit: Emitted["add"]) => unknown;

const MUST_NOT_WAIT = "the function must not be async: an event cannot wait";

async function importAnew(path: string, context: Context): Promise<Record<string, unknown>> {
  try {
    // Node keeps a module for good, so a reload finds a changed file only under another URL.
    const version = createHash("sha256").update(context.readText(path)).digest("hex");
    return await import(`${pathToFileURL(path)}?version=${version}`);
  } catch (error) {
    throw new SettingError("file", `${path} cannot be loaded: ${messageOf(error)}`);
  }
}

export default defineFilter({
  type: "script",
  summary: "Runs a JavaScript function on each event. It edits the event in place, and returns false to drop it.",
  params: {
    file: param.name("A module, such as `scrub.mjs`, relative to the working directory."),
    function: param.name("The export to call, with the event and `emit(tag, time, record)`.").default("default"),
  },
  async open({ file, function: name }, context) {
    const { router } = context;
    const exported = (await importAnew(file, context))[name];
    if (typeof exported !== "function")
      throw new SettingError(
        "file",
        `${file} exports no function as ${name}`,
        "write export default (event) => { ... }",
      );
    if (exported.constructor.name === "AsyncFunction") throw new SettingError("file", MUST_NOT_WAIT);
    const script = exported as Script;
    const emitted = new Emitted();
    return {
      filter(event) {
        emitted.clear();
        const result = script(event, emitted.add);
        if (result instanceof Promise) {
          result.catch(ignore);
          throw new BadInput(MUST_NOT_WAIT);
        }
        checkedTag(event.tag);
        emitted.moveTo(router.events);
        return result !== false;
      },
    };
  },
});
