// Timestamps, and chrono's formats, which are respelled as Ruby's.
import { BadInput } from "../../../event/bad-input.ts";
import { Bytes } from "../../../event/bytes.ts";
import { integer } from "../../../event/value.ts";
import { strftime } from "../../time/strftime.ts";
import { strptime, type TimeSpelling } from "../../time/strptime.ts";
import { Zone } from "../../time/zone.ts";
import { arg, define, type Functions } from "../signature.ts";
import { Timestamp } from "../timestamp.ts";
import { asText, INTEGER, STRING, TIMESTAMP } from "../value.ts";

/** A fraction of a second with its point, which is left out when it is zero. Ruby has no such directive. */
const FRACTION = "\0";
/** Follows both a format and a text, as `strptime` would otherwise allow text to be left over. */
const END = "\x01";

const RESPELLINGS: Readonly<Record<string, string>> = {
  "%+": `%FT%T${FRACTION}%:z`,
  "%.f": FRACTION,
  "%f": "%N",
  "%v": "%e-%b-%Y",
  "%#z": "%z",
};

function respell(directive: string): string {
  if (/^%(?:[-_0]?[aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYZ%]|:{0,2}z)$/.test(directive)) return directive;
  const respelled = RESPELLINGS[directive] ?? directive.replace(/^%(\.?)([369])f$/, "$1%$2N");
  if (respelled === directive) throw new BadInput(`invalid format: ${directive} is no directive`);
  return respelled;
}

function perZone<Result>(make: (zone: Zone) => Result): (zone: Zone) => Result {
  const made = new WeakMap<Zone, Result>();
  return (zone) => made.get(zone) ?? (made.set(zone, make(zone)).get(zone) as Result);
}

export class TimeFormat {
  /** In Ruby's spelling, cut at each fraction. */
  private readonly pieces: string[];
  private readonly writers = perZone((zone) => this.pieces.map((piece) => strftime(piece, zone)));
  private readonly spellings = perZone((zone): TimeSpelling[] => {
    const formats = new Set([this.pieces.join(".%N"), this.pieces.join("")]);
    return [...formats].map((format) => strptime(format + END, zone));
  });

  constructor(private readonly format: string) {
    this.pieces = format.replace(/%[-_0#.:369]*.?/gs, respell).split(FRACTION);
  }

  write(time: Timestamp, zone: Zone): string {
    return this.writers(zone)
      .map((write) => write(time))
      .join(time.fraction);
  }

  read(text: string, zone: Zone): Timestamp {
    if (this.format === "%+") return Timestamp.parse(text);
    const source = Bytes.of(text + END);
    for (const spelling of this.spellings(zone)) {
      const time = spelling(source, 0, source.buffer.length);
      if (time) return Timestamp.of(time);
    }
    throw new BadInput(`Invalid timestamp ${JSON.stringify(text)}: it is no real time in the format ${this.format}`);
  }
}

export const timeFormat = (name: string) => arg.text(name).map((format) => new TimeFormat(format));

const timezone = arg
  .text("timezone")
  .map((name) => (name === "local" || name === "" ? Zone.local : Zone.named(name)))
  .optional();

const unit = arg
  .choice("unit", { seconds: 10n ** 9n, milliseconds: 10n ** 6n, microseconds: 1000n, nanoseconds: 1n })
  .default("seconds");

export default {
  format_timestamp: define([arg.timestamp(), timeFormat("format"), timezone], STRING, (time, format, zone) =>
    format.write(time, zone ?? Zone.utc),
  ),

  parse_timestamp: define(
    [arg.oneOf(STRING | TIMESTAMP), timeFormat("format"), timezone, arg.site],
    TIMESTAMP,
    (value, format, zone, { environment }) =>
      value instanceof Timestamp ? value : format.read(asText(value), zone ?? environment.zone),
  ),

  from_unix_timestamp: define([arg.integer(), unit], TIMESTAMP, (count, size) =>
    Timestamp.fromNanoseconds(BigInt(count) * size),
  ),

  to_unix_timestamp: define([arg.timestamp(), unit], INTEGER, ({ seconds, nanoseconds }, size) => {
    const count = (BigInt(seconds) * 10n ** 9n) / size + BigInt(nanoseconds) / size;
    if (count !== BigInt.asIntN(64, count)) throw new BadInput("can't convert out of range timestamp");
    return integer(count);
  }),
} satisfies Functions;
