// Ruby's `format`.
import { inspect, toS } from "./convert.ts";
import { strictFloat, strictInteger } from "./numbers.ts";
import { spend } from "./run-state.ts";
import { asHash, asNumber, type Ruby, RubyError, Sym } from "./values.ts";

const DIRECTIVE = /%(?:\{(\w+)\}|(?:<(\w+)>)?([-+0 ]*)(\d*)(?:\.(\d+))?(.?))/gs;
const BASES: Readonly<Record<string, number>> = { d: 10, i: 10, u: 10, x: 16, X: 16, o: 8, b: 2 };

/** An exact half goes to the even digit, as in C. */
function fixed(size: number, digits: number): string {
  if (size >= 1e21) return `${BigInt(size)}${(0).toFixed(digits).slice(1)}`;
  const cut = /^(.*[02468])\.?50{29}$/.exec(size.toFixed(digits + 30))?.[1];
  return cut ?? size.toFixed(digits);
}

/** The sign, and the digits after it. */
function numberText(letter: string, value: Ruby, precision: number | undefined): [negative: boolean, digits: string] {
  const base = BASES[letter];
  if (base) {
    const whole = BigInt(strictInteger(value) as number | bigint);
    const digits = (whole < 0n ? -whole : whole).toString(base).padStart(precision ?? 0, "0");
    return [whole < 0n, letter === "X" ? digits.toUpperCase() : digits];
  }
  if (letter !== "f" && letter !== "e") throw new RubyError("ArgumentError", `format has no directive %${letter}`);
  const number = asNumber(strictFloat(value));
  const [size, digits] = [Math.abs(number), Math.min(precision ?? 6, 70)];
  if (!Number.isFinite(size)) return [number < 0, Number.isNaN(size) ? "NaN" : "Inf"];
  return [number < 0, letter === "f" ? fixed(size, digits) : size.toExponential(digits).replace(/(?<=[+-])\d$/, "0$&")];
}

export function sprintf(format: string, args: readonly Ruby[]): string {
  let used = 0;
  const take = (name: string | undefined): Ruby => {
    const value = name ? asHash(args[0] ?? null).get(Sym.of(name)) : args[used++];
    if (value !== undefined) return value;
    throw name
      ? new RubyError("KeyError", `key<${name}> not found`)
      : new RubyError("ArgumentError", "too few arguments");
  };
  const fill = (_: string, plain?: string, name?: string, flags = "", width = "", places = "", letter = "") => {
    if (letter === "%") return letter;
    const precision = places ? Number(places) : undefined;
    spend(Number(width) + Number(places));
    const pad = (text: string) => (flags.includes("-") ? text.padEnd(Number(width)) : text.padStart(Number(width)));
    const value = take(plain ?? name);
    if (plain || letter === "s" || letter === "p") {
      const text = (letter === "p" ? inspect(value) : toS(value)).slice(0, precision);
      spend(text.length);
      return pad(text);
    }
    const [negative, digits] = numberText(letter, value, precision);
    const sign = negative ? "-" : (/\+| (?!.*\+)/.exec(flags)?.[0] ?? "");
    const zeros = flags.includes("0") && !flags.includes("-") ? Number(width) - sign.length : 0;
    return pad(sign + digits.padStart(zeros, "0"));
  };
  return format.replace(DIRECTIVE, fill);
}
