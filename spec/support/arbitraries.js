import fc from "fast-check";

const text = fc.oneof(
  fc.string(),
  fc.string({ unit: "grapheme" }),
  fc.string({ unit: "binary", maxLength: 300, size: "max" }),
);
// The MessagePack library refuses the key `__proto__`, which has tests of its own.
const key = fc
  .oneof(fc.constantFrom("a", "b", "c", "user_1_name", "user_2_name"), text)
  .filter((name) => name !== "__proto__");
const float = fc
  .oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.integer().map((n) => n / 1000),
  )
  .filter((n) => !Object.is(n, -0));

/** Values that JSON, the MessagePack library and JavaScript all agree on. */
export const { value, record } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constant(null),
    fc.boolean(),
    fc.maxSafeInteger(),
    fc.integer({ min: -300, max: 70_000 }),
    float,
    text,
    fc.array(tie("value"), { maxLength: 20 }),
    tie("record"),
  ),
  record: fc.dictionary(key, tie("value"), { maxKeys: 20, noNullPrototype: true }),
}));

/** `bytes` with a few of them changed, and maybe cut short. */
export function mangled(bytesArbitrary) {
  return fc
    .tuple(bytesArbitrary, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }), fc.option(fc.nat()))
    .map(([bytes, changes, cut]) => {
      const copy = Buffer.from(bytes);
      for (const [at, byte] of changes) copy[at % copy.length] = byte;
      return copy.subarray(0, cut === null ? undefined : cut % (copy.length + 1));
    });
}
