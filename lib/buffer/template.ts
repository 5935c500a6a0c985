import { BadInput } from "../event/bad-input.ts";
import { strftime } from "../lang/time/strftime.ts";
import type { Chunk } from "./chunk.ts";
import type { ChunkKeys } from "./chunk-key.ts";

/** Stands in for a record key or a part of the tag that is not there. */
export const MISSING = "__missing__";

const PLACEHOLDER = /\$\{(tag\[-?\d+\]|[-_.@$\w]+|\$[.[][^}]+)\}/;

type Source = Pick<Chunk, "key" | "id">;
type Escape = (text: string) => string;
type Piece = (chunk: Source, escapeText: Escape) => string;

/** A setting with placeholders: `${tag}`, `${tag[0]}`, `${chunk_id}`, record keys, and strftime's directives. */
export class Template {
  /** The chunk keys, other than `time`, that it names: `tag` and record keys. */
  readonly names = new Set<string>();
  private readonly pieces: Piece[];

  constructor(
    readonly text: string,
    readonly keys: ChunkKeys,
  ) {
    this.pieces = text
      .split(PLACEHOLDER)
      .map((part, index) => (index % 2 === 0 ? this.literal(part) : this.placeholder(part)));
  }

  private literal(text: string): Piece {
    const { window } = this.keys;
    if (!window) return () => text;
    const write = strftime(text, window.zone);
    return ({ key }) => write({ seconds: Math.floor(key.time ?? 0), nanoseconds: 0 });
  }

  private placeholder(name: string): Piece {
    if (name === "chunk_id") return ({ id }) => id;
    const tag = /^tag(?:\[(.+)\])?$/.exec(name);
    const keyName = tag ? "tag" : name;
    const index = this.keys.fields.findIndex((field) => field.name === name);
    if (tag ? !this.keys.byTag : index < 0)
      throw new BadInput(`\${${name}} needs ${keyName} among the chunk keys, as in <buffer ${keyName}>`);
    this.names.add(keyName);
    const part = tag?.[1];
    return ({ key }, escapeText) => {
      const value = !tag ? key.values[index] : part === undefined ? key.tag : key.tag?.split(".").at(Number(part));
      return escapeText(value ?? MISSING);
    };
  }

  /** Tags and record values are the sender's text. `escapeText` must make them harmless where the result is going. */
  expand(chunk: Source, escapeText: Escape): string {
    return this.pieces.map((piece) => piece(chunk, escapeText)).join("");
  }
}
