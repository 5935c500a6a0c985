// The event, as a program sees it. Whatever can be is read and written in the record's own bytes.
import { BadInput } from "../../event/bad-input.ts";
import { Event } from "../../event/event.ts";
import { Field } from "../../event/field.ts";
import { unpack } from "../../event/unpack.ts";
import { Packed } from "../../event/value.ts";
import { checkTag } from "../../routing/pattern.ts";
import { merge } from "./operators.ts";
import { isEmptyCollection, type Step, valueAt, withoutValueAt, withValueAt } from "./paths.ts";
import { Timestamp } from "./timestamp.ts";
import { asObject, asText, ofKinds, TIMESTAMP, toRecordValue, type Value, type ValueMap } from "./value.ts";

/** What a path names. */
export interface Place {
  /** Undefined if there is nothing. */
  get(): Value | undefined;
  set(value: Value): void;
  remove(compact: boolean): void;
}

/** A variable, or anything else that holds one value. */
export interface Cell {
  value: Value;
}

export function placeIn(cell: Cell, steps: readonly Step[]): Place {
  return {
    get: steps.length === 0 ? () => cell.value : () => valueAt(cell.value, steps),
    set(value) {
      cell.value = withValueAt(cell.value, steps, value);
    },
    remove(compact) {
      cell.value = withoutValueAt(cell.value, steps, compact);
    },
  };
}

const NO_METADATA: ValueMap = new Map();

export class Target {
  private event = new Event();
  /** Top-level fields whose values wait here for the end: containers, which may change again, and timestamps. */
  private readonly held: ValueMap = new Map();
  /** What the program has put in the place of the whole record, if anything. */
  private root: Value | undefined;
  /** Whether `root` is a copy that nothing else has seen, so that it can be changed in place. */
  private ownsRoot = false;
  private readonly metadata: Cell = { value: NO_METADATA };

  load(event: Event): void {
    this.event = event;
    this.root = undefined;
    this.metadata.value = NO_METADATA;
    if (this.held.size > 0) this.held.clear();
  }

  /** Writes what is still held to the event. If the root is now an array, returns its items instead. */
  finish(): Value[] | undefined {
    const { root, held, event } = this;
    if (Array.isArray(root)) return root;
    if (root !== undefined) event.replace(recordOf(root));
    else if (held.size > 0) event.merge(toRecordValue(held));
    return undefined;
  }

  /** The value of `.`. */
  get value(): Value {
    this.ownsRoot = false;
    if (this.root !== undefined) return this.root;
    const record: ValueMap = this.event.toMap();
    for (const [key, value] of this.held) record.set(key, value);
    return record;
  }

  set value(value: Value) {
    this.root = value;
    this.ownsRoot = false;
  }

  /** `. = root`. */
  replace(root: Value | Packed): undefined {
    if (!(root instanceof Packed)) this.value = root;
    else {
      this.root = undefined;
      this.held.clear();
      this.event.replace(root);
    }
  }

  /** `. |= given`, without decoding the record. */
  merge(given: Value | Packed): undefined {
    if (given instanceof Packed && this.root === undefined && this.held.size === 0) this.event.merge(given);
    else {
      const fields = given instanceof Packed ? unpack(given.source, given.start) : given;
      if (this.root === undefined && fields instanceof Map) this.mergeIntoEvent(fields);
      else this.value = merge(this.value, fields);
    }
  }

  private mergeIntoEvent(fields: ValueMap): void {
    const storable = toRecordValue(fields);
    this.event.merge(storable);
    if (storable === fields && this.held.size === 0) return;
    for (const [key, value] of fields)
      if (asObject(storable).get(key) !== value || this.held.has(key)) this.held.set(key, value);
  }

  /** `repeats` says that the path is in a closure: there, each write in bytes would leave another copy behind. */
  eventPlace(steps: readonly Step[], repeats: boolean): Place {
    const [key, ...below] = steps;
    if (typeof key !== "string") return placeIn(this, steps);
    const { held } = this;
    const field = Field.of(key, ...below);
    const writesBytes = !repeats && below.every((step) => typeof step === "string");
    const isHeld = () => held.size > 0 && held.has(key);
    const decoded = () => (isHeld() ? held.get(key) : this.event.get(key));
    return {
      get: () => {
        if (this.root !== undefined) return valueAt(this.root, steps);
        return isHeld() ? valueAt(held.get(key), below) : this.event.get(field);
      },
      set: (value) => {
        if (this.root !== undefined) this.setInRoot(key, withValueAt(valueAt(this.root, [key]), below, value));
        else if (writesBytes && typeof value !== "object" && !isHeld()) this.event.set(field, value);
        else {
          held.set(key, below.length === 0 ? value : withValueAt(decoded(), below, value));
          // A new field takes its place in the order now.
          if (!this.event.has(key)) this.event.set(key, null);
        }
      },
      remove: (compact) => {
        if (this.root !== undefined) this.value = withoutValueAt(this.root, steps, compact);
        else if (below.length === 0) this.removeKey(field);
        else if (!compact && !repeats && !isHeld()) this.event.delete(field);
        else {
          const before = decoded() ?? null;
          const rest = withoutValueAt(before, below, compact);
          if (rest === before) return;
          if (compact && isEmptyCollection(rest)) this.removeKey(Field.from(key));
          else held.set(key, rest);
        }
      },
    };
  }

  private removeKey(field: Field): void {
    if (this.held.size > 0) this.held.delete(field.key.name);
    this.event.delete(field);
  }

  private setInRoot(key: string, value: Value): void {
    if (!this.ownsRoot) this.root = new Map(this.root instanceof Map ? this.root : []);
    this.ownsRoot = true;
    (this.root as ValueMap).set(key, value);
  }

  /** `%tag` and `%time` are the event's own. The rest lasts until the program ends. */
  metadataPlace(steps: readonly Step[]): Place {
    const [key, ...below] = steps;
    if (key !== "tag" && key !== "time") return placeIn(this.metadata, steps);
    const refuse = () => {
      throw new BadInput(`%${key} can only be read or replaced`);
    };
    return {
      get: () => valueAt(key === "tag" ? this.event.tag : Timestamp.of(this.event), below),
      set: (value) => {
        if (below.length > 0) refuse();
        if (key === "time") this.event.time = ofKinds<Timestamp>(value, TIMESTAMP);
        else this.event.tag = checkTag(asText(value));
      },
      remove: refuse,
    };
  }
}

/** As in Vector, a root that is not an object goes on as the field `message`. */
export const recordOf = (root: Value) => toRecordValue(root instanceof Map ? root : new Map([["message", root]]));
