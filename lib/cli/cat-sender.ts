import { randomUUID } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeMultiStream } from "@msgpack/msgpack";
import { ignore } from "../base/waiting.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Batch } from "../event/batch.ts";
import { BatchWriter } from "../event/batch-writer.ts";
import { spanOf } from "../event/bytes.ts";
import { addJsonRecords, addMessagePackRecords } from "../event/entries.ts";
import { packArrayHeader, packValue } from "../event/pack.ts";
import { type EventTime, now } from "../event/time.ts";
import { Writer } from "../event/writer.ts";

export interface CatFlags {
  readonly host: string;
  readonly port: number;
  readonly unix?: boolean;
  readonly socket: string;
  readonly format: string;
  readonly messageKey: string;
  readonly eventTime?: EventTime;
  readonly timeAsInteger?: boolean;
  readonly retryLimit: number;
}

const PATIENCE_MS = 60_000;
const LONGEST_LINE = 64 * 2 ** 20;

/** The whole lines of each piece that arrives. */
async function* lineGroups(input: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const piece of input) {
    const [first = "", ...others] = decoder.decode(piece, { stream: true }).split("\n");
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? "";
    if (rest.length > LONGEST_LINE) throw new Error("a line is longer than 64 MiB");
    yield lines;
  }
  if (rest) yield [rest];
}

class Sender {
  private link: { socket: net.Socket; answers: AsyncIterator<unknown> } | undefined;

  constructor(private readonly flags: CatFlags) {}

  private async connect() {
    const { unix, socket: path, host, port } = this.flags;
    const socket = (unix ? net.connect(path) : net.connect(port, host)).on("error", ignore);
    await once(socket, "connect");
    return { socket, answers: decodeMultiStream(socket) };
  }

  private async attempt(message: Uint8Array, chunk: string): Promise<void> {
    this.link ??= await this.connect();
    const { socket, answers } = this.link;
    const timer = setTimeout(() => socket.destroy(new Error("no answer came for a minute")), PATIENCE_MS);
    try {
      await new Promise((resolve, reject) => socket.write(message, (error) => (error ? reject(error) : resolve(null))));
      // A unix input never answers.
      if (!this.flags.unix && (await answers.next()).value?.ack !== chunk)
        throw new Error("it did not acknowledge the events; it may want TLS or a shared key");
    } finally {
      clearTimeout(timer);
    }
  }

  private pack(batch: Batch, chunk: string): Uint8Array {
    const out = new Writer();
    packArrayHeader(out, 3);
    packValue(out, batch.tag);
    packArrayHeader(out, batch.count);
    if (this.flags.timeAsInteger) batch.forEach((event) => packValue(out, [event.seconds, event.packed]));
    else out.copy(batch.source, batch.start, batch.end);
    packValue(out, this.flags.unix ? {} : { chunk });
    return out.finish();
  }

  async send(events: BatchWriter): Promise<void> {
    const { retryLimit, unix, socket, host, port } = this.flags;
    const chunk = randomUUID();
    const message = events.drain(([batch]) => batch && this.pack(batch, chunk));
    for (let retries = 0; message; retries++) {
      try {
        return await this.attempt(message, chunk);
      } catch (error) {
        this.link?.socket.destroy();
        this.link = undefined;
        if (retries === retryLimit)
          throw new Error(`cannot send to ${unix ? socket : `${host}:${port}`}`, { cause: error });
        await sleep(Math.min(100 * 2 ** retries, 5000));
      }
    }
  }
}

/** At a bad line it sends those before it, and fails. */
export async function cat(tag: string, flags: CatFlags): Promise<void> {
  const sender = new Sender(flags);
  const events = new BatchWriter();
  if (flags.format === "msgpack") {
    addMessagePackRecords(spanOf(await buffer(process.stdin)), events, tag, flags.eventTime ?? now());
    return sender.send(events);
  }
  let number = 0;
  for await (const lines of lineGroups(process.stdin)) {
    const time = flags.eventTime ?? now();
    for (const line of lines) {
      const mark = events.mark();
      number++;
      try {
        if (flags.format === "none") events.add(tag, time, new Map([[flags.messageKey, line.replace(/\r$/, "")]]));
        else if (line.trim()) addJsonRecords(spanOf(line), events, tag, time);
      } catch (error) {
        events.rewind(mark);
        await sender.send(events);
        throw new Error(`line ${number}: ${messageOf(error)}`);
      }
    }
    await sender.send(events);
  }
}
