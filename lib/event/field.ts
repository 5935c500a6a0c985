import { BadInput } from "./bad-input.ts";
import { Bytes, hashBytes, sameBytes } from "./bytes.ts";
import { NIL, packArrayHeader, packMapHeader, packString, packValue } from "./pack.ts";
import { contentAt, isArray, isMap, sizeAt, skip } from "./unpack.ts";
import type { Packable } from "./value.ts";
import { Writer } from "./writer.ts";

/** A map key, encoded once so that finding and writing it converts nothing. */
export class Key {
  /** The key as a MessagePack string. */
  readonly packed: Bytes;
  readonly hash: number;
  private readonly textAt: number;
  private readonly size: number;

  constructor(readonly name: string) {
    const out = new Writer();
    packString(out, name);
    this.packed = new Bytes(out.finish());
    this.textAt = contentAt(this.packed.view, 0);
    this.size = this.packed.buffer.length - this.textAt;
    this.hash = hashBytes(this.packed.view, this.textAt, this.textAt + this.size);
  }

  /** Whether the MessagePack string at `at` is this key. */
  isAt(view: DataView, at: number): boolean {
    return (
      sizeAt(view, at) === this.size && sameBytes(view, contentAt(view, at), this.packed.view, this.textAt, this.size)
    );
  }

  writeTo(out: Writer): void {
    out.copy(this.packed, 0, this.textAt + this.size);
  }
}

/** A key of a map, or an index of an array, which counts from the end when negative. */
export type Step = Key | number;

const ACCESSOR_STEP = /\.([^.[\]]+)|\[(-?\d+)\]|\['(.*?)'\]|\["(.*?)"\]/y;
const fieldsByKey = new Map<string, Field>();

/** A place in a record: a top-level key, and the steps below it. */
export class Field {
  private constructor(
    /** As it was written. */
    readonly name: string,
    readonly key: Key,
    readonly below: readonly Step[],
  ) {}

  static of(key: string, ...below: (string | number)[]): Field {
    const steps = below.map((step) => (typeof step === "string" ? new Key(step) : step));
    return new Field([key, ...below].join("."), new Key(key), steps);
  }

  /** Reads Fluentd's record accessor: `$.a.b[0]` or `$['a']['b.c']`. Anything else is one plain key. */
  static parse(accessor: string): Field {
    if (!/^\$[.[]/.test(accessor)) return Field.of(accessor);
    const steps: Step[] = [];
    for (ACCESSOR_STEP.lastIndex = 1; ACCESSOR_STEP.lastIndex < accessor.length; ) {
      const match = ACCESSOR_STEP.exec(accessor);
      if (!match) throw new BadInput(`${accessor} is not a record accessor such as $.a.b[0] or $['a']['b.c']`);
      steps.push(match[2] ? Number(match[2]) : new Key(match[1] ?? match[3] ?? match[4] ?? ""));
    }
    const [key, ...below] = steps;
    if (!(key instanceof Key)) throw new BadInput(`${accessor} must start with a key, as a record is a map`);
    return new Field(accessor, key, below);
  }

  /** A string stands for the top-level key of that name. */
  static from(field: Field | string): Field {
    if (typeof field !== "string") return field;
    let known = fieldsByKey.get(field);
    if (!known) {
      if (fieldsByKey.size >= 4096) fieldsByKey.clear();
      known = Field.of(field);
      if (field.length <= 256) fieldsByKey.set(field, known);
    }
    return known;
  }
}

/** Where the pair or item that `step` names starts in the container at `at`, or -1. */
function memberAt(view: DataView, at: number, step: Step): number {
  const size = sizeAt(view, at);
  let next = contentAt(view, at);
  if (typeof step === "number") {
    if (!isArray(view.getUint8(at)) || step >= size || step < -size) return -1;
    for (let left = step < 0 ? size + step : step; left > 0; left--) next = skip(view, next);
    return next;
  }
  if (!isMap(view.getUint8(at))) return -1;
  for (let left = size; left > 0; left--, next = skip(view, skip(view, next))) if (step.isAt(view, next)) return next;
  return -1;
}

const valueOfMember = (view: DataView, at: number, step: Step) => (typeof step === "number" ? at : skip(view, at));

/** Where the value that `steps` lead to starts, or -1. */
export function descend(view: DataView, start: number, steps: readonly Step[]): number {
  let at = start;
  for (const step of steps) {
    const member = memberAt(view, at, step);
    if (member < 0) return -1;
    at = valueOfMember(view, member, step);
  }
  return at;
}

/** Copies the value at `at` without the member that `steps` lead to, which must exist. */
export function copyWithout(source: Bytes, at: number, steps: readonly Step[], out: Writer): void {
  const { view } = source;
  const step = steps.at(-1) as Step;
  const parent = descend(view, at, steps.slice(0, -1));
  const member = memberAt(view, parent, step);
  out.copy(source, at, parent);
  (typeof step === "number" ? packArrayHeader : packMapHeader)(out, sizeAt(view, parent) - 1);
  out.copy(source, contentAt(view, parent), member);
  out.copy(source, skip(view, valueOfMember(view, member, step)), skip(view, at));
}

const MOST_PADDING = 4096;

/**
 * Copies the value at `at` (-1 for none) with `value` at the end of `steps`. Missing containers are made, a value of
 * another kind gives way to one, and an array is padded with nulls.
 */
export function copyWith(
  source: Bytes,
  at: number,
  steps: readonly Step[],
  value: Packable,
  out: Writer,
  depth = 0,
): void {
  const step = steps[depth];
  if (step === undefined) {
    packValue(out, value, depth + 1);
    return;
  }
  const { view } = source;
  const fits = at >= 0 && (typeof step === "number" ? isArray : isMap)(view.getUint8(at));
  const member = fits ? memberAt(view, at, step) : -1;
  if (member >= 0) {
    const valueAt = valueOfMember(view, member, step);
    out.copy(source, at, valueAt);
    copyWith(source, valueAt, steps, value, out, depth + 1);
    out.copy(source, skip(view, valueAt), skip(view, at));
    return;
  }
  const size = fits ? sizeAt(view, at) : 0;
  if (typeof step !== "number") packMapHeader(out, size + 1);
  else if (step < 0 || step > size + MOST_PADDING) throw new BadInput(`index ${step} is outside an array of ${size}`);
  else packArrayHeader(out, step + 1);
  if (fits) out.copy(source, contentAt(view, at), skip(view, at));
  if (typeof step !== "number") step.writeTo(out);
  else for (let index = size; index < step; index++) out.byte(NIL);
  copyWith(source, -1, steps, value, out, depth + 1);
}
