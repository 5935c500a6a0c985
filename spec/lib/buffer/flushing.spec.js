import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Backoff } from "../../../lib/buffer/backoff.ts";
import { deferred, httpFailure, WriteFailure, Writer } from "../../../lib/index.ts";
import { numbersIn, openBuffer, range } from "../../support/buffer.js";
import { eventually } from "../../support/scratch.js";

/** An output that keeps the numbers of each write, unless `judge` throws. */
function destination(judge = () => {}) {
  const writes = [];
  const write = (chunk) => {
    write.tries++;
    judge(numbersIn(chunk), chunk);
    writes.push(numbersIn(chunk));
  };
  return Object.assign(write, { writes, tries: 0, numbers: () => writes.flat().sort((a, b) => a - b) });
}

const fail = (kind) => {
  throw new WriteFailure(kind, `it is ${kind}`);
};
const emptied = ({ buffer }) => eventually(() => expect(buffer.spool.size).toBe(0));

function fakeClock(now = 0) {
  vi.useFakeTimers({ now, toFake: ["setTimeout", "clearTimeout", "Date", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  return async (seconds) => {
    vi.advanceTimersByTime(seconds * 1000);
    for (let i = 0; i < 5; i++) await new Promise(setImmediate);
  };
}

describe("a chunk is flushed", () => {
  test("when it has its records or its size", async () => {
    const write = destination();
    const bench = await openBuffer(write, { flush_mode: "interval", chunk_limit_records: 3, chunk_limit_size: 200 });
    await bench.add(range(0, 6));
    await bench.add([6, 7], { fields: { text: "x".repeat(500) } });
    await eventually(() => expect(write.writes).toEqual([[0, 1, 2], [3, 4, 5], [6], [7]]));
  });

  test("at the end of its interval", async () => {
    const pass = fakeClock();
    const write = destination();
    await (await openBuffer(write, { flush_mode: "interval" })).add([1]);
    await pass(59);
    expect(write.writes).toEqual([]);
    await pass(1);
    expect(write.writes).toEqual([[1]]);
  });

  test("timekey_wait after its window ends in the zone, even across a restart", async () => {
    const at = (text) => ({ seconds: Date.parse(text) / 1000, nanoseconds: 0 });
    const pass = fakeClock(Date.parse("2023-03-26T12:00:00Z"));
    const settings = { keys: "time", timekey: "1d", timekey_zone: "Europe/Berlin", flush_mode: "default" };
    const starts = [];
    const write = destination((_, chunk) => starts.push(chunk.key.time));
    const first = await openBuffer(write, settings);
    // Either side of the change to summer time.
    await first.add([1], { time: at("2023-03-26T00:30:00Z") });
    await first.add([2], { time: at("2023-03-26T11:00:00Z") });
    await first.close();
    await openBuffer(write, settings, { path: first.path });
    await pass(10 * 3600);
    expect(write.writes).toEqual([]);
    await pass(3600 + 600);
    expect({ writes: write.writes, starts }).toEqual({
      writes: [[1, 2]],
      starts: [at("2023-03-25T23:00:00Z").seconds],
    });
  });

  test("early, when too many are open", async () => {
    const write = destination();
    const bench = await openBuffer(write, { keys: "tag", flush_mode: "interval", max_open_chunks: 2 });
    for (const n of range(0, 3)) await bench.add([n], { tag: `t${n}` });
    await eventually(() => expect(write.writes).toEqual([[0]]));
  });
});

test("flush_thread_count writes are under way at once", async () => {
  const gate = deferred();
  let started = 0;
  const write = () => {
    started++;
    return gate.promise;
  };
  const bench = await openBuffer(write, { chunk_limit_records: 1, flush_thread_count: 3 });
  await bench.add(range(0, 5));
  await eventually(() => expect(started).toBe(3));
  gate.resolve();
  await emptied(bench);
});

test("one failing chunk key holds up no other", async () => {
  const write = destination((_, chunk) => chunk.key.tag === "bad" && fail("retry"));
  const bench = await openBuffer(write, { keys: "tag", retry_wait: "1h", retry_max_interval: "1h" });
  await bench.add([0], { tag: "bad" });
  await bench.add([1], { tag: "good" });
  await eventually(() => expect(write.writes).toEqual([[1]]));
});

describe("waits between retries", () => {
  const policy = {
    periodic: false,
    wait: 1,
    longestWait: 30,
    base: 2,
    randomize: false,
    timeout: Infinity,
    mostRetries: Infinity,
  };
  const waits = (changes, count) => {
    const backoff = new Backoff({ ...policy, ...changes });
    return range(0, count).map(() => backoff.fail());
  };

  test("grow to their cap, or stay, or vary a little", () => {
    expect(waits({}, 7)).toEqual([1, 2, 4, 8, 16, 30, 30]);
    expect(waits({}, 5000).at(-1)).toBe(30);
    expect(waits({ periodic: true, wait: 5, mostRetries: 2 }, 3)).toEqual([5, 5, undefined]);
    for (const wait of waits({ periodic: true, wait: 8, randomize: true }, 50))
      expect(Math.abs(wait - 8)).toBeLessThanOrEqual(1);
  });

  test("obey Retry-After", async () => {
    const pass = fakeClock();
    const write = destination(() => {
      throw httpFailure({ status: 429, headers: { "retry-after": "120" }, body: Buffer.of() });
    });
    await (await openBuffer(write)).add([1]);
    await pass(0);
    await pass(119);
    expect(write.tries).toBe(1);
    await pass(1);
    expect(write.tries).toBe(2);
  });
});

describe("at a stated retry limit", () => {
  test.each([{ retry_max_times: 2 }, { retry_timeout: 0.02 }])("%j, events become dead letters", async (limit) => {
    const bench = await openBuffer(() => fail("retry"), limit);
    await bench.add([1, 2]);
    await emptied(bench);
    expect(bench.letters).toEqual(Array(2).fill(expect.stringMatching(/gave up after \d+ tries: it is retry/)));
  });

  test("the secondary takes them, and dead letters if that fails too", async () => {
    const secondary = destination(([first]) => first === 2 && fail("retry"));
    const bench = await openBuffer(() => fail("retry"), { retry_max_times: 0, chunk_limit_records: 1 }, { secondary });
    await bench.add([1, 2]);
    await emptied(bench);
    expect({ secondary: secondary.writes, letters: bench.letters.length }).toEqual({ secondary: [[1]], letters: 1 });
  });

  test("retry_forever overrides it, and full dead letters make the events wait", async () => {
    const write = destination(() => fail("retry"));
    const forever = await openBuffer(write, { retry_max_times: 0, retry_forever: true });
    const limited = await openBuffer(() => fail("hopeless"));
    limited.deadLetters.full = true;
    await Promise.all([forever.add([1]), limited.add([1])]);
    await eventually(() => expect(Math.min(write.tries, limited.counters.retries)).toBeGreaterThan(3));
    expect([...forever.letters, ...limited.letters]).toEqual([]);
    limited.deadLetters.full = false;
    await eventually(() => expect(limited.letters).toEqual(["it is hopeless"]));
  });
});

describe("when a write is refused", () => {
  test.each([
    ["one", (n) => n === 617, 1],
    ["a long run", (n) => n < 150, 150],
  ])("%s of guilty events costs only those", async (_, guilty, count) => {
    const write = destination((numbers) => numbers.some(guilty) && fail("refused"));
    const bench = await openBuffer(write);
    await bench.add(range(0, 1000));
    await emptied(bench);
    expect(write.numbers()).toEqual(range(0, 1000).filter((n) => !guilty(n)));
    expect(bench.letters).toEqual(Array(count).fill("it is refused"));
  });

  test("a destination that refuses everything is an outage, and nobody is guilty", async () => {
    let broken = true;
    const write = destination(() => broken && fail("refused"));
    const bench = await openBuffer(write);
    await bench.add(range(0, 200));
    await eventually(() => expect(bench.counters.retries).toBeGreaterThan(5));
    broken = false;
    await emptied(bench);
    expect({ delivered: write.numbers(), letters: bench.letters }).toEqual({ delivered: range(0, 200), letters: [] });
  });

  test("a lone event is guilty only once another has been accepted", async () => {
    const write = destination(([first]) => first === 0 && fail("refused"));
    const bench = await openBuffer(write);
    await bench.add([0]);
    await eventually(() => expect(write.tries).toBeGreaterThan(3));
    expect(bench.letters).toEqual([]);
    await bench.add([1]);
    await emptied(bench);
    expect(bench.letters).toHaveLength(1);
  });
});

test("a full buffer stops admitting, or drops its oldest chunk if told to", async () => {
  let down = true;
  const write = destination(() => down && fail("retry"));
  const settings = { chunk_limit_records: 1, total_limit_size: 200 };
  const [blocking, dropping] = [
    await openBuffer(() => fail("retry"), settings),
    await openBuffer(write, { ...settings, overflow_action: "drop_oldest_chunk" }),
  ];
  for (const bench of [blocking, dropping]) await bench.add(range(0, 5));
  expect([blocking.buffer.admits(), dropping.buffer.admits()]).toEqual([false, true]);
  down = false;
  await emptied(dropping);
  expect({ delivered: write.numbers(), dropped: dropping.counters.dropped.get("overflow") }).toEqual({
    delivered: [3, 4],
    dropped: 3,
  });
});

test("one large batch is cut to the output's write limit", async () => {
  const write = destination();
  const bench = await openBuffer(write, {}, { writeLimit: 150 });
  await bench.add(range(0, 30));
  await emptied(bench);
  expect(write.writes).toEqual([range(0, 10), range(10, 20), range(20, 30)]);
});

test.each(["file", "memory"])("a write that outlives its %s buffer never sees other bytes", async (type) => {
  const lent = deferred();
  const write = async (chunk) => {
    for (const batch of chunk.batches()) {
      lent.resolve(batch);
      await deferred().promise;
    }
  };
  const bench = await openBuffer(write, { "@type": type });
  await bench.add([1]);
  const batch = await lent.promise;
  const before = Buffer.from(batch.entries);
  await bench.close();
  for (let i = 0; i < 100; i++) new Writer().write(Buffer.alloc(1000, 0xff));
  expect(batch.entries).toEqual(before);
});

test("a buffer is full at 250,000 chunks, however small they are", async () => {
  const { buffer } = await openBuffer(destination());
  const size = vi.spyOn(buffer.spool.chunks, "size", "get").mockReturnValue(249_999);
  expect(buffer.admits()).toBe(true);
  size.mockReturnValue(250_000);
  expect(buffer.admits()).toBe(false);
  size.mockRestore();
});
