// What the output adds to a record: `@timestamp` and the tag. Editing a record means indexing it and packing it again,
// which costs as much as writing it as JSON. So where it makes no difference, they are appended to the JSON instead.
import { type Batch, type Event, type EventTime, type Span, spanOf, toJson, type Writer } from "../../../lib/index.ts";
import type { Layout } from "./layout.ts";
import type { SearchSettings } from "./params.ts";
import { TIMESTAMP, type Timestamps } from "./timestamps.ts";

const COMMA = 0x2c;
const CLOSING_BRACE = 0x7d;

export class Additions {
  private readonly stamps: boolean;
  /** Fluentd's opensearch_data_stream spells a record's own `@timestamp` anew, so that the server can always read it. */
  private readonly respells: boolean;
  private readonly stampsBesideTimeKey: boolean;
  private mayHaveTimestamp = true;
  private tagPair: (Span & { readonly key: string }) | undefined;
  private timeToAppend: EventTime | undefined;
  private tagToAppend: Span | undefined;

  constructor(
    private readonly settings: SearchSettings,
    private readonly timestamps: Timestamps,
  ) {
    const isStream = settings.data_stream_name !== undefined;
    this.stamps = settings.logstash_format || settings.include_timestamp || isStream;
    this.respells = isStream && settings.product === "opensearch";
    this.stampsBesideTimeKey = isStream || !settings.time_key_exclude_timestamp;
  }

  /** One search through a batch's bytes usually shows that none of its records has a `@timestamp` of its own. */
  begin(batch: Batch): void {
    const isEdited = this.settings.flatten_hashes || this.settings.metadata !== undefined;
    this.mayHaveTimestamp = this.stamps && (isEdited || batch.entries.includes(TIMESTAMP.name));
    this.tagPair = undefined;
  }

  /** Gives the moment that dates the event's index. */
  addTimestamp(event: Event, layout: Layout): EventTime {
    this.timeToAppend = undefined;
    if (!this.stamps) return event;
    if (this.mayHaveTimestamp && event.has(TIMESTAMP)) {
      const time = this.respells || layout.datedPrefix !== undefined ? this.timestamps.read(event, TIMESTAMP) : event;
      if (this.respells) event.set(TIMESTAMP, this.timestamps.spell(time));
      return time;
    }
    const timeKey = layout.timeKey && event.has(layout.timeKey) ? layout.timeKey : undefined;
    const time = timeKey ? this.timestamps.read(event, timeKey) : event;
    if (timeKey && !this.stampsBesideTimeKey) return time;
    if (layout.appends) this.timeToAppend = time;
    else event.set(TIMESTAMP, this.timestamps.spell(time));
    return time;
  }

  addTag(event: Event, { appends, tagKey }: Layout): void {
    this.tagToAppend = undefined;
    if (!this.settings.include_tag_key) return;
    if (!appends || event.has(tagKey)) {
      event.set(tagKey, event.tag);
      return;
    }
    const key = tagKey.name;
    if (this.tagPair?.key !== key) this.tagPair = { ...spanOf(`${toJson(key)}:${toJson(event.tag)},`), key };
    this.tagToAppend = this.tagPair;
  }

  /** Writes the record as JSON, with what has been added to it. */
  writeJson(event: Event, out: Writer): void {
    const { timeToAppend: time, tagToAppend: tag } = this;
    const start = out.length;
    event.writeJson(out);
    if (!time && !tag) return;
    out.length--;
    if (out.length > start + 1) out.byte(COMMA);
    if (time) this.timestamps.writePair(time, out);
    if (tag) out.copy(tag.source, tag.start, tag.end);
    out.bytes.view.setUint8(out.length - 1, CLOSING_BRACE);
  }
}
