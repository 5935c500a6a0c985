// Node gives each read a new Buffer and sends it through the stream machinery, which costs as much as checking the
// events in it. Its `onread` option reads into one reused buffer instead, but only a socket's constructor takes that
// option, so an accepted connection has to move to a new socket.
import net from "node:net";
import { Bytes } from "../event/bytes.ts";

/** Every such socket reads into this, so its content lasts only for the length of the event. */
export const sharedReads = new Bytes(Buffer.allocUnsafeSlow(1 << 20));

/** Emitted in place of `data`, with the number of bytes that are in `sharedReads`. */
export const SHARED_READ = Symbol("shared read");

/** `accepted` must be paused and unread, and is of no use afterwards. Read the result with `readStream`. */
export function withSharedReads(accepted: net.Socket): net.Socket {
  const { _handle: handle } = accepted as net.Socket & { _handle: unknown };
  Object.assign(accepted, { _handle: null }).destroy();
  const onread = { buffer: sharedReads.buffer, callback: (size: number) => socket.emit(SHARED_READ, size) };
  const options = { handle, onread, allowHalfOpen: true, pauseOnCreate: true };
  const socket: net.Socket = new net.Socket(options);
  return socket.on("error", () => socket.destroy());
}
