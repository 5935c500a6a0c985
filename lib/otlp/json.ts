// OTLP's JSON, which is protobuf's but for ids in hexadecimal. The library's own conversion reads nonsense as zero.
import protobuf from "protobufjs/light.js";
import { BadInput, quoted } from "../event/bad-input.ts";
import { toText } from "../event/json-writer.ts";
import type { Value } from "../event/value.ts";
import { numberOf } from "../state/values.ts";
import type { Int64 } from "./messages.ts";

const FLOAT = /^(?:NaN|-?Infinity|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;

function integerOf(type: string, value: Value): number | Int64 | undefined {
  const stated = typeof value === "bigint" || (typeof value === "string" && /^-?\d{1,20}$/.test(value));
  if (!stated && !Number.isInteger(numberOf(value))) return undefined;
  const whole = BigInt(stated ? value : (numberOf(value) ?? 0));
  const unsigned = type.startsWith("uint") || type.startsWith("fixed");
  const bits = type.endsWith("64") ? 64 : 32;
  if ((unsigned ? BigInt.asUintN : BigInt.asIntN)(bits, whole) !== whole) return undefined;
  return bits === 32
    ? Number(whole)
    : { low: Number(BigInt.asIntN(32, whole)), high: Number(whole >> 32n) | 0, unsigned };
}

/** Undefined if the value does not fit the field. */
function scalarOf({ type, options }: protobuf.Field, value: Value): unknown {
  if (type === "string") return typeof value === "string" ? value : undefined;
  if (type === "bool") return typeof value === "boolean" ? value : undefined;
  if (type === "double") return typeof value === "string" && FLOAT.test(value) ? Number(value) : numberOf(value);
  if (type !== "bytes") return integerOf(type, value);
  if (typeof value !== "string") return undefined;
  if (options?.hex) return value.length % 2 === 0 && !/[^\da-f]/i.test(value) ? Buffer.from(value, "hex") : undefined;
  return /[^\w+/=-]/.test(value) ? undefined : Buffer.from(value, "base64");
}

function fieldOf(field: protobuf.Field, value: Value): unknown {
  if (field.resolvedType instanceof protobuf.Type) return fromJson(field.resolvedType, value, field.name);
  const scalar = scalarOf(field, value);
  if (scalar !== undefined) return scalar;
  throw new BadInput(
    `${field.name} is ${quoted(toText(value))}, which is no ${field.options?.hex ? "hexadecimal id" : field.type}`,
  );
}

/** The same message as its binary form would give. */
export function fromJson(type: protobuf.Type, json: Value, place = "the body"): object {
  if (!(json instanceof Map)) throw new BadInput(`${place} must be an object`);
  const message = new type.ctor() as object as Record<string, unknown>;
  for (const [key, value] of json) {
    // Names such as `log_records` are not OTLP's, but to skip them would be to acknowledge events and lose them.
    const name = key.includes("_") ? protobuf.util.camelCase(key) : key;
    const field = Object.hasOwn(type.fields, name) ? type.fields[name] : undefined;
    if (!field || value === null) continue;
    if (!field.repeated) message[name] = fieldOf(field, value);
    else if (Array.isArray(value)) message[name] = value.map((item) => fieldOf(field, item));
    else throw new BadInput(`${name} must be an array`);
  }
  return message;
}

/** For a message whose 64-bit integers are decimal text. */
export function toJson(message: object): string {
  return JSON.stringify(message, function (this: Record<string, unknown>, key, value: unknown) {
    const own = this[key];
    if (own instanceof Uint8Array) return Buffer.from(own).toString(key === "bytesValue" ? "base64" : "hex");
    return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
  });
}
