import { existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { httpReceiver } from "../../../support/peers.js";
import { eventually } from "../../../support/scratch.js";
import { HEAD, numbered, startTail, tailBench, textOf } from "../../../support/tail.js";

const HEADER = numbered("# the same long header in every file", 40);

function compress(tail, name) {
  writeFileSync(tail.path(`${name}.gz`), gzipSync(readFileSync(tail.path(name))));
  rmSync(tail.path(name));
}

// The test shares a thread with the router, so a running router sees nothing until all of a step is done.
describe.each([
  ["while it runs", "app.log", false],
  ["while it runs, with a pattern that matches the rotated names", "app.log*", false],
  ["while it is down", "app.log", true],
  ["while it is down, with such a pattern", "app.log*", true],
])("%s", (_, path, down) => {
  async function survives(first, step, rest) {
    const tail = await startTail(`path %DIR%/${path}\nrotate_wait 0\n${HEAD}`, { "app.log": textOf(first) });
    await tail.gets(first);
    if (down) await tail.stop();
    step(tail);
    if (down) await tail.start();
    await tail.getsOnly([...first, ...rest]);
    return tail;
  }

  test("a renamed file is read to its end before the next", async () => {
    const step = (tail) => {
      tail.append("app.log", "two\n");
      tail.rename("app.log", "app.log.1");
      tail.append("app.log", "three\n");
    };
    expect((await survives(["one"], step, ["two", "three"])).messages()).toEqual(["one", "two", "three"]);
  });

  test("a line without a newline goes out when its file is rotated away", async () => {
    const step = (tail) => {
      tail.append("app.log", "unfinished");
      tail.rename("app.log", "app.log.1");
    };
    await survives(["one"], step, ["unfinished"]);
  });

  test("a file that came and went unseen is read too", async () => {
    const step = (tail) => {
      tail.rename("app.log", "app.log.2");
      tail.append("app.log", "two\n");
      tail.rename("app.log", "app.log.1");
      tail.append("app.log", "three\n");
    };
    expect((await survives(["one"], step, ["two", "three"])).messages()).toEqual(["one", "two", "three"]);
  });

  test("a truncated file that has regrown under the same header is read anew", async () => {
    const next = [...HEADER, "new 1", "new 2"];
    const step = (tail) => {
      truncateSync(tail.path("app.log"));
      tail.append("app.log", next);
    };
    await survives([...HEADER, "old 1"], step, next);
  });

  test("what was unread at a copy and truncation comes from the copy", async () => {
    const step = (tail) => {
      tail.append("app.log", "two\n");
      tail.copyTruncate("app.log", "app.log.1");
      tail.append("app.log", "three, longer than the two before\n");
    };
    await survives(["one"], step, ["two", "three, longer than the two before"]);
  });

  test("so does all of a file that was last seen empty", async () => {
    const step = (tail) => {
      tail.append("app.log", "one\n");
      tail.copyTruncate("app.log", "app.log.1");
      tail.append("app.log", "two\n");
    };
    await survives([], step, ["one", "two"]);
  });

  test("a file that is rotated and compressed is read to its end, once", async () => {
    const step = (tail) => {
      tail.append("app.log", "two\n");
      tail.rename("app.log", "app.log.1");
      compress(tail, "app.log.1");
      tail.append("app.log", "three\n");
    };
    await survives(["one"], step, ["two", "three"]);
  });
});

test("a line that was half read when its file was compressed is not torn", async () => {
  const tail = await startTail(HEAD, { "app.log": "one\ntw" });
  await tail.gets(["one"]);
  tail.append("app.log", "o\n");
  tail.copyTruncate("app.log", "app.log.1");
  compress(tail, "app.log.1");
  await tail.getsOnly(["one", "two"]);
});

test("two files with the same content are both read", async () => {
  const tail = await startTail(`path %DIR%/*.log\n${HEAD}`, { "a.log": textOf(HEADER), "b.log": textOf(HEADER) });
  await tail.getsOnly([...HEADER, ...HEADER]);
});

test("a rotated file is followed for as long as its writer keeps to it", async () => {
  const tail = await startTail(`rotate_wait 1h\n${HEAD}`, { "app.log": "one\n" });
  tail.rename("app.log", "elsewhere.txt");
  tail.append("app.log", "two\n");
  await tail.gets(["one", "two"]);
  tail.append("elsewhere.txt", "late\n");
  await tail.getsOnly(["one", "two", "late"]);
});

test("close_removed lets a deleted file go, and counts that", async () => {
  const tail = await startTail(`close_removed true\n${HEAD}`, { "app.log": "one\n" });
  await tail.gets(["one"]);
  tail.append("app.log", "unread\n");
  rmSync(tail.path("app.log"));
  await eventually(() => expect([...tail.run.router.plugins[0].counters.dropped.values()]).toEqual([1]));
  await tail.getsOnly(["one"]);
});

test("files that are deleted while the buffer is full are read to their end, in order", async () => {
  const receiver = await httpReceiver(() => 503);
  const buffer =
    "total_limit_size 100k\nchunk_limit_size 50k\nflush_interval 0.01\nretry_wait 0.01\nretry_max_interval 0.02";
  const output = `<match app>\n@type http\nendpoint ${receiver.url}\n<buffer>\n${buffer}\n</buffer>\n</match>`;
  const lines = numbered("x".repeat(1000), 1500);
  const tail = await startTail(`rotate_wait 0\n${HEAD}`, { "app.log": textOf(lines) }, output);
  const rotations = () => tail.run.log.filter((line) => line.includes("was rotated")).length;
  for (const round of [1, 2]) {
    rmSync(tail.path("app.log"));
    tail.append("app.log", `round ${round}\n`);
    await eventually(() => expect(rotations()).toBe(round));
  }
  receiver.answer = () => 200;
  await eventually(() => expect(receiver.records().length).toBe(1502));
  expect(receiver.records().map(({ message }) => message)).toEqual([...lines, "round 1", "round 2"]);
});

test("any run of writes, rotations and restarts gives every line once", async () => {
  const steps = fc.array(fc.constantFrom("write", "write", "rename", "copy", "restart", "pause"), { minLength: 8 });
  await fc.assert(
    fc.asyncProperty(steps, fc.constantFrom("app.log", "app.log*"), async (plan, path) => {
      const tail = tailBench(`path %DIR%/${path}\nrotate_wait 0\n${HEAD}`, { "app.log": "" });
      const written = [];
      const write = () => {
        written.push(`line ${written.length}`);
        tail.append("app.log", written.slice(-1));
      };
      await tail.start();
      let running = true;
      for (const step of plan) {
        if (step === "restart") {
          await (running ? tail.stop() : tail.start());
          running = !running;
        } else if (step === "pause") await (running && tail.getsInAnyOrder(written));
        else if (step === "write") write();
        else {
          for (let number = plan.length; number > 0; number--)
            if (existsSync(tail.path(`app.log.${number}`))) tail.rename(`app.log.${number}`, `app.log.${number + 1}`);
          (step === "copy" ? tail.copyTruncate : tail.rename)("app.log", "app.log.1");
          write();
        }
      }
      if (!running) await tail.start();
      await tail.getsOnly(written);
    }),
    { numRuns: Number(process.env.RUNS ?? 12), endOnFailure: true },
  );
});
