import { BadInput, type Event, type EventTime, Field, strftime, toText, Zone } from "../../../lib/index.ts";
import type { Cluster } from "./cluster.ts";
import type { Names } from "./names.ts";
import { nestedField, type Operation, readOperation, type SearchSettings } from "./params.ts";
import { TIMESTAMP } from "./timestamps.ts";

const fieldOf = (name: string) => (name ? nestedField(name) : undefined);

/** The field's text; empty if it is missing, null or false. */
export function textAt(event: Event, field: Field | undefined): string {
  if (!field) return "";
  const value = event.get(field);
  return value === false ? "" : toText(value);
}

/** The server's rules for the names of data streams, which also keep a sender's text harmless in a URL. */
export function checkName(name: string): string {
  if (/^(?:$|[-_+]|\.\.?$)|[\\/*?"<>|\s,#:]/.test(name) || Buffer.byteLength(name) > 255) {
    throw new BadInput(
      `${JSON.stringify(name)} cannot be a name: it must have 1 to 255 bytes, not start with - _ +, and hold no space or \\ / * ? " < > | , # :`,
    );
  }
  return name;
}

export type LayoutOf = (event: Event, number: number) => Layout;

/** Where events go and how, for one set of values of the settings that hold placeholders. */
export class Layout {
  readonly operation: Operation;
  readonly updates: boolean;
  readonly id: Field | undefined;
  readonly parent: Field | undefined;
  readonly routing: Field | undefined;
  readonly timeKey: Field | undefined;
  readonly tagKey: Field;
  /** Set with `logstash_format`. */
  readonly datedPrefix: string | undefined;
  /** Whether nothing but the server looks at `@timestamp` and the tag, so that they need not be put in the record. */
  readonly appends: boolean;
  /** For `target_index_affinity`: the index that already holds each id. */
  readonly homes = new Map<string, string>();
  private readonly writeDate: (time: EventTime) => string;
  private index: string;
  private indexSecond = Number.NaN;

  constructor(
    readonly names: Names,
    readonly cluster: Cluster,
    settings: SearchSettings,
  ) {
    const isStream = settings.data_stream_name !== undefined;
    this.operation = isStream ? "create" : readOperation(names.write_operation);
    this.updates = this.operation === "update" || this.operation === "upsert";
    this.id = fieldOf(names.id_key);
    this.parent = fieldOf(names.parent_key);
    this.routing = fieldOf(names.routing_key);
    this.timeKey = names.time_key ? Field.parse(names.time_key) : undefined;
    this.tagKey = Field.of(names.tag_key);
    const { target_index_key: indexKey = "", target_type_key: typeKey = "", remove_keys } = settings;
    const lookedAt = [this.id, this.parent, this.routing, fieldOf(indexKey), fieldOf(typeKey), ...remove_keys];
    const added = [TIMESTAMP.name, names.tag_key];
    this.appends =
      !this.updates && added[0] !== added[1] && !lookedAt.some((field) => field && added.includes(field.key.name));
    if (settings.logstash_format && !isStream)
      this.datedPrefix = (names.logstash_prefix + settings.logstash_prefix_separator).toLowerCase();
    this.writeDate = strftime(names.logstash_dateformat, settings.utc_index ? Zone.utc : Zone.local);
    this.index = (isStream ? checkName(names.data_stream_name) : names.index_name).toLowerCase();
  }

  indexAt(time: EventTime): string {
    if (this.datedPrefix !== undefined && time.seconds !== this.indexSecond) {
      this.index = this.datedPrefix + this.writeDate(time).toLowerCase();
      this.indexSecond = time.seconds;
    }
    return this.index;
  }
}
