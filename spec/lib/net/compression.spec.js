import { randomBytes } from "node:crypto";
import zlib from "node:zlib";
import { expect, test, vi } from "vitest";

test("data that could grow to the limit is decompressed two at a time, and small data does not wait for it", async () => {
  const { gunzip } = zlib;
  const large = zlib.gzipSync(randomBytes(300_000));
  const running = new Set();
  let most = 0;
  vi.spyOn(zlib, "gunzip").mockImplementation((bytes, options, done) => {
    most = Math.max(most, running.add(done).size);
    gunzip(bytes, options, (...result) => running.delete(done) && done(...result));
  });
  vi.resetModules();
  const { decompress } = await import("../../../lib/net/compression.ts");
  const inputs = [...Array(6).fill(large), zlib.gzipSync("small")];
  const results = await Promise.all(inputs.map((bytes) => decompress("gzip", bytes, 256 << 20)));
  expect(results.map(({ length }) => length)).toEqual([...Array(6).fill(300_000), 5]);
  expect(most).toBe(3);
});
