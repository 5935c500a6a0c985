import { validateHeaderName, validateHeaderValue } from "node:http";
import { toText } from "../event/json-writer.ts";
import type { ValueMap } from "../event/value.ts";

/** Names are lower-cased, so that a stated header replaces one of ours. */
export function readHeaders(stated: ValueMap): [name: string, value: string][] {
  return Array.from(stated, ([name, value]) => {
    validateHeaderName(name);
    validateHeaderValue(name, toText(value));
    return [name.toLowerCase(), toText(value)];
  });
}
