// Turns the records of a data set into events.
import { BadInput, type BatchWriter, type Packed, pack, type Writer } from "../../../lib/index.ts";
import type { Dictionary } from "./dictionary.ts";
import { type Template, VARIABLE } from "./templates.ts";
import type { Packet, Show } from "./values.ts";

interface Column {
  readonly size: number;
  /** Undefined for a field that is passed over. */
  readonly shown: { readonly key: Packed; readonly show: Show } | undefined;
}

/** What all the events of a set share. */
export interface Envelope {
  readonly tag: string;
  /** Fields from the packet's header. */
  readonly header: Readonly<Record<string, number>>;
  readonly target: string;
  readonly addressKey: string;
  readonly address: string;
}

/** A variable size takes one byte, or this byte and two more. */
const LONG_SIZE = 255;

/** A template, made ready for decoding. */
export class Layout {
  private readonly columns: Column[];
  private readonly names = new Set<string>();
  private readonly leastSize: number;

  constructor(template: Template, version: number, dictionary: Dictionary) {
    // Backwards, as the last of the fields that share a name wins.
    this.columns = template.toReversed().map(([enterprise, id, size]) => {
      const field = dictionary.describe(version, enterprise, id);
      if (!field || this.names.has(field.name)) return { size, shown: undefined };
      this.names.add(field.name);
      return { size, shown: { key: pack.prepack(field.name), show: field.show } };
    });
    this.columns.reverse();
    this.leastSize = template.reduce((sum, [, , size]) => sum + (size === VARIABLE ? 1 : size), 0);
  }

  /** Adds an event for each record from `start` to `end`. What is too short for a record, after one, is padding. */
  decode(packet: Packet, start: number, end: number, envelope: Envelope, events: BatchWriter): void {
    if (end - start < this.leastSize) throw new BadInput("a data set is shorter than one record of its template");
    const { buffer } = packet.source;
    const time = { seconds: packet.seconds, nanoseconds: packet.microseconds * 1000 };
    let opening: Buffer | undefined;
    for (let at = start; end - at >= this.leastSize; ) {
      const out = events.begin();
      if (opening) out.write(opening);
      else {
        const from = out.length;
        this.open(out, envelope);
        opening = Buffer.from(out.content.subarray(from));
      }
      for (let { size, shown } of this.columns) {
        if (size === VARIABLE) {
          size = buffer[at++] ?? 0;
          if (size === LONG_SIZE) size = (buffer[at++] ?? 0) * 256 + (buffer[at++] ?? 0);
        }
        if (at + size > end) throw new BadInput("a record is longer than its set");
        if (shown) {
          out.copy(shown.key.source, shown.key.start, shown.key.end);
          shown.show(out, packet, at, size);
        }
        at += size;
      }
      events.commit(envelope.tag, time);
    }
  }

  /** Packs all that comes before a record's own fields. */
  private open(out: Writer, { header, target, addressKey, address }: Envelope): void {
    const shared = Object.entries(header).filter(([name]) => !this.names.has(name));
    pack.packMapHeader(out, 2);
    for (const text of [addressKey, address, target]) pack.packString(out, text);
    pack.packMapHeader(out, shared.length + this.names.size);
    for (const [name, value] of shared) {
      pack.packString(out, name);
      pack.packInteger(out, value);
    }
  }
}
