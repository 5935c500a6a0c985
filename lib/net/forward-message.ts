// The shapes of a forward message: [tag, time, record], [tag, [entry...]] and [tag, packed entries], each with options.
import { BadInput } from "../event/bad-input.ts";
import type { Bytes, Span } from "../event/bytes.ts";
import { contentAt, isArray, isMap, isText, sizeAt, skip } from "../event/unpack.ts";
import { checkTag } from "../routing/pattern.ts";

export interface ForwardMessage {
  readonly tag: string;
  /** `[time, record]` entries side by side; or, if `single`, a bare time and a record. */
  readonly entries: Span;
  readonly single: boolean;
  readonly compressed: string | undefined;
  /** The packed value that the sender wants back in an ack. */
  readonly chunk: Buffer | undefined;
}

function textAt(source: Bytes, at: number): string {
  const start = contentAt(source.view, at);
  return source.text(start, start + sizeAt(source.view, at));
}

/** The message at `start` must be whole. */
export function readForwardMessage(source: Bytes, start: number, end: number): ForwardMessage {
  const { view } = source;
  const items = isArray(view.getUint8(start)) ? sizeAt(view, start) : 0;
  const tagAt = contentAt(view, start);
  if (items < 2 || !isText(view.getUint8(tagAt)))
    throw new BadInput("a forward message must be an array of a tag and its events");
  const bodyAt = skip(view, tagAt);
  const marker = view.getUint8(bodyAt);
  const single = !isText(marker) && !isArray(marker);
  if (single && items < 3) throw new BadInput("a forward message has a time but no record");
  const hasOptions = items > (single ? 3 : 2);
  const bodyEnd = !hasOptions ? end : skip(view, single ? skip(view, bodyAt) : bodyAt);
  let compressed: string | undefined;
  let chunk: Buffer | undefined;
  let at = hasOptions ? contentAt(view, bodyEnd) : end;
  for (let left = hasOptions && isMap(view.getUint8(bodyEnd)) ? sizeAt(view, bodyEnd) : 0; left > 0; left--) {
    const name = isText(view.getUint8(at)) && textAt(source, at);
    const valueAt = skip(view, at);
    at = skip(view, valueAt);
    if (!isText(view.getUint8(valueAt))) continue;
    if (name === "chunk") chunk = Buffer.from(source.buffer.subarray(valueAt, at));
    else if (name === "compressed" && isText(marker) && textAt(source, valueAt) !== "text")
      compressed = textAt(source, valueAt);
  }
  const entries = { source, start: single ? bodyAt : contentAt(view, bodyAt), end: bodyEnd };
  return { tag: checkTag(textAt(source, tagAt)), entries, single, compressed, chunk };
}
