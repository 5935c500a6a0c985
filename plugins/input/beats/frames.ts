// Lumberjack 2. A frame is "2", a letter and a 32-bit number, and for two of the letters a payload:
//   W  count            the next `count` events are one window, to be acknowledged together
//   J  sequence, size   one event, as JSON
//   C  size             more frames, in zlib
//   A  sequence         from the receiver: all events up to this one are safe
import { BadInput, TooLarge } from "../../../lib/index.ts";

export interface Frame {
  readonly type: "W" | "J" | "C";
  readonly number: number;
  /** Of the payload. The frame ends with it. */
  readonly start: number;
  readonly end: number;
}

const VERSION = 0x32;
const TLS_HANDSHAKE = 0x16;

function checkVersion(byte: number): void {
  if (byte === VERSION) return;
  if (byte === TLS_HANDSHAKE) throw new BadInput("the sender speaks TLS, and this source has no <transport tls>");
  throw new BadInput(byte === VERSION - 1 ? "Lumberjack 1 is not supported" : "the data is not in the Beats protocol");
}

/** The frame at `at`, or undefined if it is not whole before `limit`. */
export function frameAt(view: DataView, at: number, limit: number, largest: number): Frame | undefined {
  if (at < limit) checkVersion(view.getUint8(at));
  if (at + 2 > limit) return undefined;
  const type = String.fromCharCode(view.getUint8(at + 1));
  if (type !== "W" && type !== "J" && type !== "C")
    throw new BadInput(`there is no frame type ${JSON.stringify(type)}`);
  const start = at + (type === "J" ? 10 : 6);
  if (start > limit) return undefined;
  const size = type === "W" ? 0 : view.getUint32(start - 4);
  if (size > largest) throw new TooLarge(`a frame of ${size} bytes is over frame_size_limit (${largest} bytes)`);
  return start + size > limit ? undefined : { type, number: view.getUint32(at + 2), start, end: start + size };
}

export function ackFrame(sequence: number): Buffer {
  const frame = Buffer.from("2A    ");
  frame.writeUInt32BE(sequence, 2);
  return frame;
}
