import { randomBytes, randomUUID } from "node:crypto";
import { v7 } from "uuid";
import { BadInput } from "../../../event/bad-input.ts";
import { arg, define, type Functions } from "../signature.ts";
import { BOOLEAN, checkedFloat, FLOAT, fromBytes, INTEGER, STRING } from "../value.ts";
import { countWithin } from "./numbers.ts";
import { truncated } from "./types.ts";

function between(min: number, max: number): number {
  if (max <= min) throw new BadInput("max must be greater than min");
  return min + Math.random() * (max - min);
}

export default {
  random_bool: define([], BOOLEAN, () => Math.random() < 0.5),
  random_bytes: define([countWithin("length", 0, 65_536)], STRING, (length) => fromBytes(randomBytes(length))),
  random_float: define([arg.float("min"), arg.float("max")], FLOAT, (min, max) => checkedFloat(between(min, max))),
  random_int: define([arg.count("min"), arg.count("max")], INTEGER, (min, max) =>
    truncated(Math.floor(between(min, max))),
  ),

  uuid_v4: define([], STRING, () => randomUUID()),

  // As in Vector, the low 32 bits of the nanoseconds since 1970 stand in for the fraction of a given time's second.
  uuid_v7: define([arg.timestamp("timestamp").optional()], STRING, (time) => {
    if (!time) return v7();
    const fraction = BigInt.asUintN(32, BigInt(time.seconds) * 10n ** 9n + BigInt(time.nanoseconds));
    return v7({ msecs: time.seconds * 1000 + Number(fraction / 10n ** 6n) });
  }),
} satisfies Functions;
