// What needs no server. The rest is in spec/services/mongo.spec.js.
import fc from "fast-check";
import { BSON, Decimal128, Double, Long } from "mongodb";
import { expect, test } from "vitest";
import { Event, float, WholeFloat, Writer } from "../../../lib/index.ts";
import { BsonWriter, closeDocument, openDocument } from "../../../plugins/output/mongo/bson.ts";
import { PROBE, refusalOf, startRouter, T0 } from "../../support/router.js";

const match = (settings, type = "mongo") => `${PROBE}<match **>\n@type ${type}\n${settings}\n</match>`;

test.each([
  ["collection a", "needs a database"],
  ["database a\ncapped", "capped needs capped_size"],
  ["database a\nexpire_after 1d\ninclude_time_key false", "expire_after needs the event's time"],
  ["database a\nssl_ca_cert ca.pem", "TLS is off"],
  ["database a\ncollection ${team}", "needs team among the chunk keys"],
])("%j is refused", async (settings, message) => {
  expect(await refusalOf(match(settings))).toContain(message);
});

test.each(["mongodb://me:s3cret@", "mongodb://me:s3cret@a:b/c", "http://me:s3cret@a", "mongodb://me:s3cret/@a"])(
  "the connection string %s is refused without being shown",
  async (url) => {
    const refusal = await refusalOf(match(`connection_string ${url}`));
    expect(refusal).toContain("the connection settings are not valid");
    expect(refusal).not.toContain("s3cret");
  },
);

test("a replica set needs its name", async () => {
  expect(await refusalOf(match("database a", "mongo_replset"))).toContain("needs replica_set");
});

test("an empty connection string stops the start", async () => {
  await expect(startRouter(match('connection_string ""'))).rejects.toThrow("are both empty");
});

/** The same value, as the driver's own encoder needs it to choose the same type. */
function forDriver(value) {
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [key, forDriver(item)]));
  if (Array.isArray(value)) return value.map(forDriver);
  if (value instanceof WholeFloat) return new Double(value.value);
  if (typeof value !== "bigint") return value;
  if (value >= 2n ** 63n) return new Decimal128(String(value));
  return value === BigInt.asIntN(32, value) ? Number(value) : Long.fromBigInt(value);
}

test("records become the very bytes that the driver would make of them", () => {
  const text = fc.string({ unit: "binary" });
  const { map } = fc.letrec((tie) => ({
    map: fc
      .array(
        fc.tuple(
          fc.oneof(
            fc.string(),
            text.filter((key) => !key.includes("\0")),
          ),
          tie("value"),
        ),
        { maxLength: 20 },
      )
      .map((pairs) => new Map(pairs)),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, false, Uint8Array.of(0xff, 0)),
      fc.oneof(text, fc.string({ maxLength: 300, size: "max" })),
      fc.double({ noNaN: true }).map(float),
      fc.constantFrom(31n, 53n, 63n).chain((bits) => fc.bigInt(-(2n ** bits), 2n ** (bits + 1n) - 1n)),
      fc.array(tie("value"), { maxLength: 12 }),
      tie("map"),
    ),
  }));
  fc.assert(
    fc.property(map, (record) => {
      const { source, start } = Event.of("app", T0, record).packed;
      const out = new Writer();
      const opened = openDocument(out);
      new BsonWriter((key) => key).writePairs(source, start, out);
      closeDocument(opened, out);
      expect(out.finish().toString("hex")).toBe(Buffer.from(BSON.serialize(forDriver(record))).toString("hex"));
    }),
  );
});
