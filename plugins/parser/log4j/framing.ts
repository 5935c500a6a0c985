import { BadInput, type Framer, type Framing, loadLines } from "../../../lib/index.ts";

const { chosenFraming, jsonValues } = await loadLines();

const SERIALIZATION_MAGIC = "\xac\xed";
export const NO_SERIALIZATION =
  "this is Java serialization, which is never read, as it lets a sender choose code to run; " +
  "give the Socket appender an XmlLayout or a JsonLayout";

const LANDMARK = /<!\[CDATA\[|\]\]>|<\/(?:Event|log4j:event)>/g;
const LONGEST_LANDMARK = "</log4j:event>".length;

/** A message ends with an event's closing tag, unless that stands in CDATA. */
const xmlEvents: Framing = (limit): Framer => {
  let seen = 0;
  let inCdata = false;
  let tooLong = false;
  return {
    cut(unread, sink) {
      const from = unread.start + seen;
      const endAt = (end: number) => {
        if (!tooLong) sink[end - unread.start > limit ? "tooLong" : "message"](unread.start, end);
        tooLong = false;
        unread.start = end;
      };
      let passed = from;
      for (const { 0: mark, index } of unread.source.buffer.toString("latin1", from, unread.end).matchAll(LANDMARK)) {
        passed = from + index + mark.length;
        if (!mark.startsWith("</")) inCdata = mark !== "]]>";
        else if (!inCdata) endAt(passed);
      }
      if (unread.ended && unread.start < unread.end) endAt(unread.end);
      passed = Math.max(passed, unread.start, unread.end - LONGEST_LANDMARK);
      if (passed - unread.start > limit) {
        if (!tooLong) sink.tooLong(unread.start, passed);
        tooLong = true;
        unread.start = passed;
      }
      seen = passed - unread.start;
    },
  };
};

/** With `complete="true"`, JsonLayout writes its events as one endless array. */
const jsonEvents = jsonValues("[,]");

export const log4jFraming = chosenFraming((head, isAll) => {
  if (head.startsWith(SERIALIZATION_MAGIC)) throw new BadInput(NO_SERIALIZATION);
  const first = /[^\s\0\xac\xef\xbb\xbf]/.exec(head)?.[0];
  if (first === undefined && !isAll) return undefined;
  return first === "<" ? xmlEvents : jsonEvents;
});
