// How Logstash names fields, and puts their values into text.
import { BadInput, type Event, Field, toText, type Value } from "../../../lib/index.ts";

/** Reads `[a][b][0]`, as well as a key or a record accessor. */
export function readField(text: string): Field {
  if (!/^(\[[^[\]]+\])+$/.test(text)) return Field.parse(text);
  const [key = "", ...below] = text.slice(1, -1).split("][");
  return Field.of(key, ...below.map((step) => (/^-?\d+$/.test(step) ? Number(step) : step)));
}

export function joined(value: Value, separator: string): string {
  if (Array.isArray(value)) return value.map((item) => joined(item, separator)).join(separator);
  return value === null ? "" : toText(value);
}

/** Text in which `%{field}` stands for that field's value. If the field is missing or null, it stays as written. */
export function readText(text: string): (event: Event) => string {
  const parts = text.split(/%\{([^}]+)\}/).map((part, index) => {
    if (index % 2 === 0) return () => part;
    if (/^[+{]/.test(part)) throw new BadInput(`%{${part}} is a time format; use record_transformer for that`);
    const field = readField(part);
    return (event: Event) => joined(event.get(field) ?? `%{${part}}`, ",");
  });
  return (event) => parts.reduce((whole, part) => whole + part(event), "");
}

/** What `read` makes of the text: once, or for each event if the text holds `%{field}`. */
export function perEvent<Type>(text: string, read: (text: string) => Type): (event: Event) => Type {
  if (text.includes("%{")) {
    const fill = readText(text);
    return (event) => read(fill(event));
  }
  const fixed = read(text);
  return () => fixed;
}
