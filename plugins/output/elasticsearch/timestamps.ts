import {
  type Event,
  type EventTime,
  Field,
  type Log,
  messageOf,
  type Packed,
  strftime,
  type TimeReader,
  timeReader,
  Zone,
} from "../../../lib/index.ts";
import type { SearchSettings } from "./params.ts";

const TIMESTAMP = Field.of("@timestamp");

/** Gives each record its `@timestamp`, and tells which moment dates its index. */
export class Timestamps {
  private readonly write: (time: EventTime) => string;
  private readonly reader: TimeReader;

  constructor(
    private readonly settings: SearchSettings,
    private readonly log: Log,
  ) {
    const digits = settings.time_precision;
    this.write = strftime(digits > 0 ? `%FT%T.%${digits}N%:z` : "%FT%T%:z", Zone.local);
    const { time_key_format: time_format } = settings;
    // As in Fluentd, a time that names no zone is UTC, unless it is read by a stated format.
    this.reader = timeReader(time_format ? { time_format, time_format_fallbacks: ["float"] } : { utc: true });
  }

  stamp(event: Event, timeKey: Field | undefined): EventTime {
    const { logstash_format, time_key_exclude_timestamp, data_stream_name, product } = this.settings;
    const hasOwn = event.has(TIMESTAMP);
    // Fluentd's opensearch_data_stream spells a record's own `@timestamp` anew, so that the server can always read it.
    const keepsOwn = hasOwn && !(data_stream_name && product === "opensearch");
    if (keepsOwn && !logstash_format) return event;
    const source = hasOwn ? TIMESTAMP : timeKey && event.has(timeKey) ? timeKey : undefined;
    const time = source ? this.read(event, source) : event;
    if (!keepsOwn && !(source && time_key_exclude_timestamp && !data_stream_name))
      event.set(TIMESTAMP, this.write(time));
    return time;
  }

  private read(event: Event, field: Field): EventTime {
    const { source, start } = event.getPacked(field) as Packed;
    try {
      return this.reader.readPacked(source, start);
    } catch (error) {
      this.log.warnRarely("a record's time cannot be read, so the event's own is used", {
        key: field.name,
        error: messageOf(error),
      });
      return event;
    }
  }
}
