// One record for all of Log4j's layouts, with the field names of Logstash's log4j input.
import { type EventTime, timeFromMilliseconds, toText, type Value, type ValueMap } from "../../../lib/index.ts";

const fieldOf = (value: Value | undefined, key: string) => (value instanceof Map ? value.get(key) : undefined);
const textOf = (value: Value | undefined, key: string) => toText(fieldOf(value, key));
const listOf = (value: Value | undefined) => (Array.isArray(value) ? value : []);

function frameText(frame: Value): string {
  const [file, line] = [textOf(frame, "file"), Number(textOf(frame, "line"))];
  const place = line === -2 ? "Native Method" : !file ? "Unknown Source" : line > 0 ? `${file}:${line}` : file;
  return `${textOf(frame, "class")}.${textOf(frame, "method")}(${place})`;
}

/** As Java prints it. */
function traceText(thrown: Value, caption = "", indent = ""): string {
  const frames = fieldOf(thrown, "extendedStackTrace");
  // With `stacktraceAsString`, the outermost text holds the causes too.
  if (typeof frames === "string" && frames !== "") return frames;
  const message = textOf(thrown, "localizedMessage") || textOf(thrown, "message");
  const shared = Number(textOf(thrown, "commonElementCount"));
  const cause = fieldOf(thrown, "cause");
  return [
    `${indent}${caption}${textOf(thrown, "name")}${message && `: ${message}`}\n`,
    ...listOf(frames).map((frame) => `${indent}\tat ${frameText(frame)}\n`),
    shared > 0 ? `${indent}\t... ${shared} more\n` : "",
    ...listOf(fieldOf(thrown, "suppressed")).map((each) => traceText(each, "Suppressed: ", `${indent}\t`)),
    cause ? traceText(cause, "Caused by: ", indent) : "",
  ].join("");
}

/** XML, and JSON with `propertiesAsList`, write the map as a list of pairs. */
function contextOf(context: Value | undefined): ValueMap {
  if (context instanceof Map) return context;
  return new Map(listOf(context).map((pair) => [textOf(pair, "key") || textOf(pair, "name"), textOf(pair, "value")]));
}

export function timeOf(event: ValueMap): EventTime | undefined {
  const instant = event.get("instant");
  if (!instant) return event.has("timeMillis") ? timeFromMilliseconds(Number(textOf(event, "timeMillis"))) : undefined;
  const nanoseconds = Number(textOf(instant, "nanoOfSecond")) >>> 0;
  return { seconds: Math.floor(Number(textOf(instant, "epochSecond"))), nanoseconds: nanoseconds % 1e9 };
}

/** What is put into other fields, and what only Log4j itself has a use for. */
const USED = new Set(
  `instant timeMillis level loggerName source marker contextStack NDC contextMap thrown throwable
  endOfBatch loggerFqcn threadId threadPriority`.split(/\s+/),
);

/** Other fields, such as those of a `KeyValuePair`, stay as they are. */
export function recordOf(event: ValueMap): ValueMap {
  const source = event.get("source");
  const thrown = event.get("thrown");
  const context = contextOf(event.get("contextMap"));
  const trace = thrown ? traceText(thrown) : textOf(event, "throwable");
  const made = Object.entries({
    priority: event.get("level"),
    logger_name: event.get("loggerName"),
    class: fieldOf(source, "class"),
    method: fieldOf(source, "method"),
    file: source && `${textOf(source, "file")}:${textOf(source, "line")}`,
    marker: fieldOf(event.get("marker"), "name"),
    NDC: event.get("NDC") ?? (listOf(event.get("contextStack")).map(toText).join(" ") || undefined),
    mdc: context.size > 0 ? context : undefined,
    stack_trace: trace.replaceAll("\r\n", "\n").trimEnd() || undefined,
  });
  const record = new Map([...event].filter(([key]) => !USED.has(key)));
  for (const [key, value] of made) if (value !== undefined) record.set(key, value);
  return record;
}
