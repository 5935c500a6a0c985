// Writes Kafka's record batch, version 2. The client library's writer makes a dozen objects for each message, which
// costs more than all else that the router does with an event.
import { loadKafka, Writer } from "../../../lib/index.ts";
import type { Message } from "./messages.ts";
import type { ProducerSettings } from "./params.ts";

const { library } = await loadKafka();

/** By which a broker knows a batch that it has stored before. */
export interface Stamp {
  readonly producerId: bigint;
  readonly producerEpoch: number;
  readonly sequence: number;
}

const NO_STAMP: Stamp = { producerId: -1n, producerEpoch: -1, sequence: -1 };

/** Where each field of the header is. The checksum covers all from `attributes` on. */
const AT = {
  length: 8,
  leaderEpoch: 12,
  version: 16,
  checksum: 17,
  attributes: 21,
  lastOffset: 23,
  firstTime: 27,
  latestTime: 35,
  producerId: 43,
  producerEpoch: 51,
  sequence: 53,
  count: 57,
  records: 61,
};

/** In arithmetic, as a difference of times can pass 32 bits. */
const zigzag = (value: number) => (value < 0 ? -2 * value - 1 : 2 * value);

function varintSize(value: number): number {
  let size = 1;
  for (let rest = zigzag(value); rest > 0x7f; rest = Math.floor(rest / 0x80)) size++;
  return size;
}

function writeVarint(out: Writer, value: number): void {
  let rest = zigzag(value);
  for (; rest > 0x7f; rest = Math.floor(rest / 0x80)) out.byte(0x80 | (rest & 0x7f));
  out.byte(rest);
}

const bytesSize = (bytes: Buffer | undefined) => (bytes ? varintSize(bytes.length) + bytes.length : 1);

function writeBytes(out: Writer, bytes: Buffer | undefined): void {
  writeVarint(out, bytes?.length ?? -1);
  if (bytes) out.write(bytes);
}

function writeRecord(out: Writer, message: Message, offset: number, firstTime: number): void {
  const { key, source, start, end, headers } = message;
  const time = message.time - firstTime;
  let size = 1 + varintSize(time) + varintSize(offset) + bytesSize(key) + varintSize(end - start) + end - start;
  for (const [name, value] of headers) size += bytesSize(name) + bytesSize(value);
  writeVarint(out, size + varintSize(headers.length));
  out.byte(0);
  writeVarint(out, time);
  writeVarint(out, offset);
  writeBytes(out, key);
  writeVarint(out, end - start);
  out.copy(source, start, end);
  writeVarint(out, headers.length);
  for (const [name, value] of headers) {
    writeBytes(out, name);
    writeBytes(out, value);
  }
}

/** The caller releases the result. */
export async function recordBatch(
  messages: readonly Message[],
  codecName: ProducerSettings["compression_codec"] = "none",
  stamp = NO_STAMP,
): Promise<Writer> {
  const { compressionsAlgorithms, crc32c } = await library();
  const out = new Writer(messages.reduce((sum, { size }) => sum + size, AT.records));
  const firstTime = messages[0]?.time ?? 0;
  out.write(Buffer.alloc(AT.records));
  messages.forEach((message, offset) => writeRecord(out, message, offset, firstTime));
  const codec = compressionsAlgorithms[codecName];
  if (codecName !== "none") {
    const records = out.content.subarray(AT.records);
    const compressed = "compress" in codec ? await codec.compress(records) : codec.compressSync(records);
    out.length = AT.records;
    out.write(compressed);
  }
  const { view } = out.bytes;
  view.setInt32(AT.length, out.length - AT.leaderEpoch);
  view.setInt32(AT.leaderEpoch, -1);
  view.setInt8(AT.version, 2);
  view.setInt16(AT.attributes, codec.bitmask);
  view.setInt32(AT.lastOffset, messages.length - 1);
  view.setBigInt64(AT.firstTime, BigInt(firstTime));
  view.setBigInt64(AT.latestTime, BigInt(messages.reduce((latest, { time }) => Math.max(latest, time), 0)));
  view.setBigInt64(AT.producerId, stamp.producerId);
  view.setInt16(AT.producerEpoch, stamp.producerEpoch);
  view.setInt32(AT.sequence, stamp.sequence);
  view.setInt32(AT.count, messages.length);
  view.setUint32(AT.checksum, crc32c(out.content.subarray(AT.attributes)));
  return out;
}
