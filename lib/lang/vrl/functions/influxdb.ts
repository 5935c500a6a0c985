// InfluxDB's line protocol, as a gauge for each field.
import { BadInput } from "../../../event/bad-input.ts";
import { float } from "../../../event/value.ts";
import { arg, define, type Functions } from "../signature.ts";
import { Timestamp } from "../timestamp.ts";
import { ARRAY, objectOf, type Value } from "../value.ts";
import { readFloat } from "./types.ts";

const LINE = /^((?:[^ \\]|\\.)+) +((?:[^ \\]|\\.)+)(?: +(-?\d+))?$/;
const ITEM = /(?:[^,\\]|\\.)+/g;

const invalid = (why: string) => new BadInput(`InfluxDB line protocol parsing error: ${why}`);
const unescaped = (text: string) => text.replace(/\\([ ,=\\])/g, "$1");

function pairOf(item: string): [string, string] {
  const [, key, value] = /^((?:[^=\\]|\\.)+)=(.+)$/.exec(item) ?? [];
  if (!key || !value) throw invalid(`${item} is not a key and a value`);
  return [unescaped(key), unescaped(value)];
}

function numberOf(text: string): Value {
  if (text.startsWith('"')) throw invalid("a metric cannot have a string for its value");
  if (/^(?:t|true|f|false)$/i.test(text)) return float(Number(/^t/i.test(text)));
  return readFloat(text.replace(/(?<=^-?\d+)[iu]$/, ""));
}

function metricsOf(line: string): Value[] {
  const [, series, fields, time] = LINE.exec(line) ?? [];
  if (!series || !fields) throw invalid("a line is a measurement, fields that are numbers, and maybe a time");
  const [measurement = "", ...tags] = series.match(ITEM) ?? [];
  const shared = {
    tags: tags.length > 0 ? new Map(tags.map(pairOf)) : undefined,
    timestamp: time && Timestamp.fromNanoseconds(BigInt(time)),
    kind: "absolute",
  };
  return (fields.match(ITEM) ?? []).map(pairOf).map(([key, value]) => {
    return objectOf({
      name: `${unescaped(measurement)}_${key}`,
      ...shared,
      gauge: objectOf({ value: numberOf(value) }),
    });
  });
}

export default {
  parse_influxdb: define([arg.text()], ARRAY, (text) => {
    const lines = text.split("\n").map((line) => line.trim());
    return lines.filter((line) => line && !line.startsWith("#")).flatMap(metricsOf);
  }),
} satisfies Functions;
