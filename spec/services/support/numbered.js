// Numbered events, by which loss can be told from duplication.
import { expect } from "vitest";
import { forwardSender } from "../../support/peers.js";

/** Sends `{ n }` for each of `count` numbers to a forward input, and waits for every ack. */
export async function sendNumbered(port, count, tag = "app.web", fieldsOf = () => ({})) {
  const sender = await forwardSender(port);
  for (let first = 0; first < count; first += 1000) {
    const entries = Array.from({ length: Math.min(1000, count - first) }, (_, at) => [
      1_700_000_000,
      { n: first + at, ...fieldsOf(first + at) },
    ]);
    expect(await sender.send([tag, entries, { chunk: `${first}` }])).toEqual({ ack: `${first}` });
  }
}

export function tally(records, count) {
  const seen = new Set(records.map(({ n }) => n).filter((n) => n >= 0 && n < count));
  return { missing: count - seen.size, repeated: records.length - seen.size };
}
