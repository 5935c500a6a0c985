import { createCipheriv, createHash, createHmac } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BadInput } from "../../../lib/index.ts";
import { openParser, parserRefusal } from "../../support/parsers.js";

const sized = (size, write) => {
  const bytes = Buffer.alloc(size);
  write(bytes);
  return bytes;
};
const short = (number) => sized(2, (bytes) => bytes.writeUint16BE(number));
const long = (number) => sized(8, (bytes) => bytes.writeBigUint64BE(BigInt.asUintN(64, number)));
const part = (type, ...pieces) => {
  const body = Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
  return Buffer.concat([short(type), short(body.length + 4), body]);
};
const text = (type, content) => part(type, content, [0]);
const counter = (number) => [0, long(number)];
const gauge = (number) => [1, sized(8, (bytes) => bytes.writeDoubleLE(number))];
const derive = (number) => [2, long(number)];
const values = (...all) =>
  part(
    6,
    short(all.length),
    all.map(([kind]) => kind),
    ...all.map(([, bytes]) => bytes),
  );

const PACKET = Buffer.concat([
  text(0, "web"),
  part(8, long((1_700_000_000n << 30n) + (1n << 29n))),
  text(2, "interface"),
  text(3, "eth0"),
  text(4, "if_octets"),
  values(derive(-1n), counter(2n ** 64n - 1n)),
  part(0x999, "from a later version"),
  text(3, ""),
  text(4, "own"),
  values(gauge(1), gauge(Number.NaN)),
  part(0x101, long(2n)),
  text(0x100, "too hot"),
]);

const signed = (user, password) =>
  Buffer.concat([part(0x200, createHmac("sha256", password).update(user).update(PACKET).digest(), user), PACKET]);

function encrypted(user, password) {
  const iv = Buffer.alloc(16, 7);
  const cipher = createCipheriv("aes-256-ofb", createHash("sha256").update(password).digest(), iv);
  const plain = Buffer.concat([createHash("sha1").update(PACKET).digest(), PACKET]);
  return part(0x210, short(user.length), user, iv, cipher.update(plain));
}

async function started(body, files) {
  const reader = await openParser(`@type collectd\n${body}`, { files });
  await reader.parser.start();
  return reader;
}
const secured = (level) => started(`security_level ${level}\nauthfile %DIR%/auth`, { auth: "\ufeffann: se:cret\r\n" });

test("reads values of every kind, and notifications", async () => {
  const reader = await started("");
  const own = { host: "web", plugin: "interface", collectd_type: "own" };
  expect(reader.records(PACKET)).toEqual([
    { ...own, plugin_instance: "eth0", collectd_type: "if_octets", rx: -1, tx: 2n ** 64n - 1n },
    { ...own, values: [1, null] },
    { ...own, severity: 2, message: "too hot" },
  ]);
  expect(reader.time(PACKET)).toBe("2023-11-14T22:13:20.500000000Z");
});

test("typesdb names the values", async () => {
  const reader = await started("typesdb %DIR%/types", { types: "# ours\r\nown\tlow:GAUGE:0:U, high:GAUGE:0:U\r\n" });
  expect(reader.records(PACKET)[1]).toMatchObject({ low: 1, high: null });
});

test("security_level admits only what is protected as well, by a known user", async () => {
  const [sign, encrypt] = [await secured("Sign"), await secured("encrypt")];
  expect(sign.records(signed("ann", "se:cret"))).toHaveLength(3);
  for (const reader of [sign, encrypt]) expect(reader.records(encrypted("ann", "se:cret"))).toHaveLength(3);
  expect(() => sign.records(PACKET)).toThrow("security_level sign");
  expect(() => sign.records(signed("ann", "guess"))).toThrow("signature is wrong");
  expect(() => sign.records(signed("bob", "se:cret"))).toThrow("not in authfile");
  expect(() => encrypt.records(signed("ann", "se:cret"))).toThrow("security_level encrypt");
  expect(() => encrypt.records(encrypted("ann", "guess"))).toThrow("cannot be decrypted");
  expect(() => encrypt.records(Buffer.concat([encrypted("ann", "se:cret"), PACKET]))).toThrow("plain parts follow");
  expect(await parserRefusal("@type collectd\nsecurity_level sign")).toContain("needs an authfile");
});

test("a cut or altered packet is read or refused as bad input, and never passes a signature", async () => {
  const [lax, strict] = [await secured("none"), await secured("sign")];
  const packets = fc.constantFrom(PACKET, signed("ann", "se:cret"), encrypted("ann", "se:cret"));
  fc.assert(
    fc.property(packets, fc.nat(), fc.integer({ min: 1, max: 255 }), fc.boolean(), (packet, place, flip, cuts) => {
      const at = place % packet.length;
      const damaged = cuts ? packet.subarray(0, at) : packet.map((byte, index) => (index === at ? byte ^ flip : byte));
      expect(() => strict.records(damaged)).toThrow(BadInput);
      try {
        lax.records(damaged);
      } catch (error) {
        expect(error).toBeInstanceOf(BadInput);
      }
    }),
    { numRuns: 1000 },
  );
});
