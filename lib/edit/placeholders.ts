// The `${...}` that record_transformer knows without Ruby.
import { hostname } from "node:os";
import type { Event } from "../event/event.ts";
import { Field } from "../event/field.ts";
import { toText } from "../event/json-writer.ts";
import { unpack } from "../event/unpack.ts";
import { Packed, type Value } from "../event/value.ts";
import { strftime } from "../lang/time/strftime.ts";
import { Zone } from "../lang/time/zone.ts";

export type Compute = (event: Event) => Value | Packed | undefined;

const writeTime = strftime("%Y-%m-%d %H:%M:%S %z", Zone.local);

const TAG_PIECES: Readonly<Record<string, (parts: string[], index: number) => string[]>> = {
  parts: (parts, index) => parts.slice(index, index + 1),
  prefix: (parts, index) => parts.slice(0, index + 1),
  suffix: (parts, index) => parts.slice(index),
};

function tagPiece(kind: string, stated: number): Compute {
  let lastTag: string | undefined;
  let piece: string | undefined;
  return ({ tag }) => {
    if (tag === lastTag) return piece;
    const parts = tag.split(".");
    const index = stated < 0 ? parts.length + stated : stated;
    lastTag = tag;
    piece = index >= 0 && index < parts.length ? TAG_PIECES[kind]?.(parts, index).join(".") : undefined;
    return piece;
  };
}

/** Undefined if `code` is no placeholder. */
function placeholder(code: string, fieldsAsNames: boolean): Compute | undefined {
  if (code === "tag") return (event) => event.tag;
  if (code === "time") return (event) => writeTime(event.time);
  if (code === "hostname") return constant(hostname());
  const [, kind, index] = /^tag_(parts|prefix|suffix)\[(-?\d+)\]$/.exec(code) ?? [];
  if (kind) return tagPiece(kind, Number(index));
  const steps = /^record((?:\[(?:"[^"]*"|'[^']*'|-?\d+)\])+)$/.exec(code)?.[1];
  if (!steps && !fieldsAsNames) return undefined;
  const field = steps ? Field.parse(`$${steps}`) : Field.of(code);
  return (event) => event.getPacked(field);
}

function constant(value: Value): Compute {
  return () => value;
}

function textOf(value: ReturnType<Compute>): string {
  return toText(value instanceof Packed ? unpack(value.source, value.start) : value);
}

export interface TextOptions {
  /** Whether a placeholder that stands alone keeps its value's type. */
  readonly typecast: boolean;
  /** Whether any other name stands for the field of that name. */
  readonly fieldsAsNames: boolean;
  onUnknown(placeholder: string): void;
}

/** Gives the text itself if it has no placeholder. */
export function compileText(text: string, { typecast, fieldsAsNames, onUnknown }: TextOptions): string | Compute {
  const pieces = text.split(/\$\{([^}]+)\}/).flatMap<string | Compute>((part, index) => {
    if (index % 2 === 0) return part || [];
    const compute = placeholder(part.trim(), fieldsAsNames);
    if (!compute) onUnknown(`\${${part}}`);
    return compute ?? `\${${part}}`;
  });
  const [only] = pieces;
  if (pieces.every((piece) => typeof piece === "string")) return text;
  if (typecast && pieces.length === 1 && only) return only;
  return (event) =>
    pieces.reduce<string>((joined, piece) => joined + (typeof piece === "string" ? piece : textOf(piece(event))), "");
}
