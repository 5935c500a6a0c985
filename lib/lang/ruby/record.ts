import type { Event } from "../../event/event.ts";
import type { Field } from "../../event/field.ts";
import { toPackable, toS } from "./convert.ts";
import { run } from "./run-state.ts";
import type { Ruby } from "./values.ts";

const isContainer = (value: Ruby | undefined) => Array.isArray(value) || value instanceof Map;

/** `record`: a hash that keeps nothing of its own, but reads and edits an event's fields as they are asked for. */
export class RecordHash extends Map<Ruby, Ruby> {
  event!: Event;
  /** The arrays and hashes that code has got from the record or put in it, and may yet change. */
  private readonly lent = new Map<string, Ruby>();
  /** The same for the fields as they came in, whatever has been assigned to their keys since. */
  private readonly original = new Map<string, Ruby>();
  private readonly assigned = new Set<string>();

  begin(event: Event): void {
    this.event = event;
    if (this.lent.size + this.assigned.size === 0) return;
    this.lent.clear();
    this.original.clear();
    this.assigned.clear();
  }

  /** The text, number or flag at a place, without decoding what is around it. Undefined if that cannot be told so. */
  peek(field: Field): Ruby | undefined {
    const value = run.edited ? undefined : this.event.get(field);
    return isContainer(value) ? undefined : value;
  }

  override get(key: Ruby): Ruby | undefined {
    return typeof key === "string" ? this.read(key, key) : undefined;
  }

  /** `field` is `key` again, which a caller may have ready. */
  read(key: string, field: Field | string): Ruby | undefined {
    const lent = this.lent.size > 0 ? this.lent.get(key) : undefined;
    if (lent !== undefined) return lent;
    const value = this.event.get(field);
    if (isContainer(value)) this.lend(key, value);
    return value;
  }

  /** Takes `value` for the field itself, as a string that was changed in place. */
  lend(key: string, value: Ruby): void {
    this.lent.set(key, value);
    if (!this.assigned.has(key)) this.original.set(key, value);
  }

  override has(key: Ruby): boolean {
    return typeof key === "string" && this.event.has(key);
  }

  override set(key: Ruby, value: Ruby): this {
    const name = toS(key);
    this.event.set(name, toPackable(value));
    this.assigned.add(name);
    if (isContainer(value) && value !== this) this.lent.set(name, value);
    else this.lent.delete(name);
    return this;
  }

  override delete(key: Ruby): boolean {
    if (typeof key !== "string") return false;
    this.assigned.add(key);
    this.lent.delete(key);
    return this.event.delete(key);
  }

  override clear(): void {
    for (const key of this.event.keys()) this.delete(key);
  }

  override get size(): number {
    return this.event.keys().length;
  }

  override keys() {
    return this.event.keys().values();
  }

  override values() {
    return new Map(this).values();
  }

  override [Symbol.iterator]() {
    return this.event
      .keys()
      .map((key): [Ruby, Ruby] => [key, this.get(key) ?? null])
      .values();
  }

  /** Writes into the event what was changed in place. */
  commit(): void {
    if (run.edited) for (const [key, value] of this.lent) this.event.set(key, toPackable(value));
  }

  /** The same, but undoes assignments to the record's own keys, as if they had been made on a shallow copy. */
  commitNestedOnly(): void {
    if (this.assigned.size > 0) this.event.rollback();
    if (run.edited) for (const [key, value] of this.original) this.event.set(key, toPackable(value));
  }
}
