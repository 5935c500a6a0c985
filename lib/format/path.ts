import { type Chunk, WriteFailure } from "../buffer/chunk.ts";
import type { Template } from "../buffer/template.ts";

/** Slashes stay, as in Fluentd, so a value may name folders below. `.` and `..` between them become `_` and `__`. */
export function escapePath(text: string): string {
  return text.replace(/[\p{Cc}\\]/gu, "_").replace(/(?<=^|\/)\.\.?(?=\/|$)/g, (dots) => "_".repeat(dots.length));
}

const climbs = (path: string) => path.split("/").filter((name) => name === "..").length;

/** A file's path or an object's key. No tag or field can lead it out of the folder that the template starts with. */
export function expandPath(template: Template, chunk: Pick<Chunk, "key" | "id">): string {
  const path = template.expand(chunk, escapePath);
  // Harmless values can still bare the template's own dots, as empty ones do in `.${a}.${b}`.
  if (climbs(path) > climbs(template.text))
    throw new WriteFailure("hopeless", "a tag or a field would lead out of the configured folder");
  return template.text.startsWith("${") ? path.replace(/^\/+/, "") : path;
}
