// `types`: converts a field's value. Text that is not of the type stays as it is, and `-` is null.
import { readChoice } from "../config/values.ts";
import { BadInput, messageOf } from "../event/bad-input.ts";
import { toText } from "../event/json-writer.ts";
import { float, integer, type Value, type ValueMap } from "../event/value.ts";
import { readOffset, Zone } from "../lang/time/zone.ts";
import { type TimeSettings, timeReader } from "../plugin/time-params.ts";

const TYPE_NAMES = ["string", "integer", "float", "bool", "time", "array"] as const;

export interface FieldType {
  readonly name: (typeof TYPE_NAMES)[number];
  /** An array's delimiter, or a time's `[zone:]format`. */
  readonly option?: string | undefined;
}

/** Reads `integer`, `array:;` or `time:%F`. */
export function readType(text: string): FieldType {
  const [, name = "", option] = /^([^:]*)(?::(.*))?$/s.exec(text) ?? [];
  try {
    return { name: readChoice(name, TYPE_NAMES), option: option || undefined };
  } catch (error) {
    throw new BadInput(`${name} is not a type: ${messageOf(error)}`);
  }
}

export function readTypes(types: ValueMap): ReadonlyMap<string, FieldType> {
  return new Map(Array.from(types, ([key, type]) => [key, readType(toText(type))]));
}

/** Returns undefined to leave the value as it is. */
export type Converter = (value: Value) => Value | undefined;

const NUMERIC = /^[+-]?(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const LONGEST_NUMBER = 400;

function numeric(convert: (digits: string) => Value | undefined): Converter {
  return (value) => {
    const text = toText(value).trim();
    if (text === "-") return null;
    if (text.length > LONGEST_NUMBER || !NUMERIC.test(text)) return undefined;
    const digits = text.replaceAll("_", "");
    return Number.isFinite(Number(digits)) ? convert(digits) : undefined;
  };
}

const toInteger = numeric((digits) => {
  const whole = /^[+-]?\d+(?=\.\d*$|$)/.exec(digits)?.[0];
  return integer(BigInt(whole ?? Math.trunc(Number(digits))));
});

const toFloat = numeric((digits) => float(Number(digits)));

function toArray(delimiter: string): Converter {
  return (value) => {
    if (Array.isArray(value) || value instanceof Map) return undefined;
    // As Ruby splits: a space stands for any run of white space, and empty items at the end do not count.
    const items = delimiter === " " ? toText(value).trim().split(/\s+/) : toText(value).split(delimiter);
    while (items.at(-1) === "") items.pop();
    return items;
  };
}

function toTime(option: string | undefined, settings: TimeSettings): Converter {
  const [, zone = "", rest] =
    /^([+-]\d\d(?::?\d\d)?|UTC|[A-Za-z_]+(?:\/[\w+-]+)+)(?::(.*))?$/s.exec(option ?? "") ?? [];
  const zoned = /^[A-Za-z]/.test(zone) || readOffset(zone) !== undefined;
  const format = zoned ? rest : option;
  const reader = timeReader({
    timezone: zoned ? Zone.named(zone) : settings.timezone,
    localtime: settings.localtime,
    utc: settings.utc,
    ...(format === "unixtime" || format === "float" || format === "string"
      ? { time_type: format }
      : { time_format: format }),
  });
  return (value) => {
    try {
      return value === "-" ? null : reader.readValue(value).seconds;
    } catch {
      return undefined;
    }
  };
}

export function converterOf({ name, option }: FieldType, settings: TimeSettings): Converter {
  switch (name) {
    case "string":
      return (value) => (typeof value === "string" ? undefined : toText(value));
    case "integer":
      return toInteger;
    case "float":
      return toFloat;
    case "bool":
      return (value) => /^(?:true|yes|1)$/i.test(toText(value));
    case "array":
      return toArray(option ?? ",");
    case "time":
      return toTime(option, settings);
  }
}
