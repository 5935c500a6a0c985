// `<labels>`, as fluent-plugin-prometheus reads it: a value is a record accessor, or text with placeholders.
import { hostname } from "node:os";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import type { Event } from "../event/event.ts";
import { Field } from "../event/field.ts";
import { toText } from "../event/json-writer.ts";
import type { Context } from "../plugin/context.ts";
import type { Labels } from "./families.ts";

const PLACEHOLDER = /(\$\{[^[}]+(?:\[[^\]]+\])?\})/;
const ACCESSOR = /^\$[.[]/;

/** The text of a label, or the means to get it from an event. */
export type LabelValue = string | ((event: Event) => string);

export const freeLabels = (description: string) =>
  param.customSection(description, {}, async ({ section }): Promise<Labels> => {
    const names = [...section.settings.keys()];
    return Object.fromEntries(names.map((name) => [name, section.text(name) ?? ""]));
  });

export const labelsSection = freeLabels("Labels to add, each as a name and its value.");

function textAt(event: Event, field: Field, missing: string): string {
  const value = event.get(field);
  if (value === undefined) return missing;
  return value === null ? "" : toText(value);
}

const TAG_PIECES = new Map<string, (parts: string[], index: number) => string | undefined>([
  ["tag_parts", (parts, index) => parts.at(index)],
  ["tag_prefix", (parts, index) => (parts[index] === undefined ? undefined : parts.slice(0, index + 1).join("."))],
  ["tag_suffix", (parts, index) => (parts[index] === undefined ? undefined : parts.slice(-index - 1).join("."))],
]);

/** A placeholder that an event has no value for stays as it is written. */
function placeholderValue(placeholder: string, context: Context): LabelValue {
  const [, name = "", index = ""] = /^\$\{([^[}]+)(.*)\}$/.exec(placeholder) ?? [];
  const piece = TAG_PIECES.get(name);
  if (name === "hostname") return hostname();
  if (name === "worker_id") return String(context.workerId);
  if (name === "tag") return (event) => event.tag;
  if (piece && index) return (event) => piece(event.tag.split("."), Number(index.slice(1, -1))) ?? placeholder;
  const field = Field.parse(`$['${name}']${index}`);
  return (event) => textAt(event, field, placeholder);
}

export function labelValue(text: string, context: Context): LabelValue {
  if (ACCESSOR.test(text)) {
    const field = Field.parse(text);
    return (event) => textAt(event, field, "");
  }
  const pieces = text
    .split(PLACEHOLDER)
    .map((piece, index) => (index % 2 === 1 ? placeholderValue(piece, context) : piece))
    .filter(Boolean);
  if (pieces.length === 1) return pieces[0] as LabelValue;
  if (pieces.every((piece) => typeof piece === "string")) return pieces.join("");
  return (event) => pieces.reduce<string>((all, piece) => all + (typeof piece === "string" ? piece : piece(event)), "");
}

/** For a plugin that sees no events. */
export function fixedLabels(labels: Labels, context: Context): Labels {
  const entries = Object.entries(labels).map(([name, text]) => {
    if (ACCESSOR.test(text)) throw new SettingError(name, `the label ${name} reads a record, and this source has none`);
    const value = labelValue(text, context);
    return [name, typeof value === "string" ? value : text];
  });
  return Object.fromEntries(entries);
}

/** Keeps the series of several workers apart. */
export async function workerLabel(context: Context): Promise<Labels> {
  return (await context.monitor()).setup.workers > 1 ? { worker_id: String(context.workerId) } : {};
}
