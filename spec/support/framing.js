import { Bytes } from "../../lib/index.ts";

/** The messages that a framing finds in `text` when `step` bytes arrive at a time; null for one that is too long. */
export function cutAll(framing, text, step, limit = 1 << 20) {
  const source = Bytes.of(text);
  const framer = framing(limit);
  const messages = [];
  const sink = { message: (start, end) => messages.push(source.text(start, end)), tooLong: () => messages.push(null) };
  const unread = { source, start: 0, end: 0, ended: false };
  while (!unread.ended) {
    unread.end = Math.min(unread.end + step, source.buffer.length);
    unread.ended = unread.end === source.buffer.length;
    framer.cut(unread, sink);
  }
  return messages;
}
