// One parser by itself, with no input around it.
import { BatchWriter, Bytes, Text, toJson } from "../../lib/index.ts";
import { loadRouter, refusalOf, T0 } from "./router.js";

const sourceWith = (body) => `<source>\n@type parsing\n<parse>\n${body}\n</parse>\n</source>\n`;

/** The text lies amid other bytes, as a line does, so that reading past either end shows. */
export function textOf(content) {
  const bytes = Buffer.concat([Buffer.from('9"x'), Buffer.from(content), Buffer.from('9"x')]);
  return new Text().load(new Bytes(bytes), 3, bytes.length - 3);
}

/** Opens the parser with this `<parse>` body. Its methods throw what the parser throws. */
export async function openParser(body, options) {
  const { probe: parser } = await loadRouter(sourceWith(body), options);
  const read = (content, view) => {
    const out = new BatchWriter();
    parser.parse(textOf(content), out, "app", T0);
    const results = [];
    out.drain((batches) => batches.forEach((batch) => batch.forEach((event) => results.push(view(event)))));
    return results;
  };
  return {
    parser,
    read,
    records: (content) => read(content, (event) => event.toObject()),
    record: (content) => read(content, (event) => event.toObject())[0],
    json: (content) => read(content, (event) => toJson(event.toMap()))[0],
    /** As ISO 8601 in UTC, with nanoseconds if there are any. */
    time: (content) => read(content, (event) => isoOf(event.time))[0],
    /** The bytes of one field, as Latin-1. */
    bytes: (content, key) =>
      read(content, (event) => {
        const { source, start, end } = event.getBytes(key);
        return source.buffer.toString("latin1", start, end);
      })[0],
  };
}

export function isoOf({ seconds, nanoseconds }) {
  const fraction = nanoseconds ? `.${String(nanoseconds).padStart(9, "0")}` : "";
  return `${new Date(seconds * 1000).toISOString().slice(0, 19)}${fraction}Z`;
}

export const parserRefusal = (body, options) => refusalOf(sourceWith(body), options);
