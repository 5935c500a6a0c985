// How a key picks its partition. Each gives a number from 0 up, to be divided by the count of partitions.
import { crc32 } from "node:zlib";

const MIX = 0x5bd1e995;

/** Kafka's own, as in its Java producer. The client library's takes time that grows with the square of the key's length. */
function murmur2(key: Buffer): number {
  const whole = key.length & ~3;
  let hash = 0x9747b28c ^ key.length;
  for (let at = 0; at < whole; at += 4) {
    const word = Math.imul(key.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (whole < key.length) hash = Math.imul(hash ^ key.readUIntLE(whole, key.length - whole), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return (hash ^ (hash >>> 15)) & 0x7fffffff;
}

export const HASHES = { crc32: (key: Buffer) => crc32(key), murmur2 };
