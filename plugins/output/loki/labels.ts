import { LRUCache } from "lru-cache";
import { type Event, Field, type Section, toText, type ValueMap } from "../../../lib/index.ts";

const KUBERNETES_LABELS = Field.of("kubernetes", "labels");
/** Loki refuses a stream that has no label at all. */
const LAST_RESORT = '{"job":"router"}';

/** Loki's label names are Prometheus's: letters, digits and `_`, with no digit first. */
const labelName = (name: string) => name.replace(/\W/g, "_").replace(/^(?=\d|$)/, "_");

/** Works out which stream an event belongs to. */
export class Labels {
  private readonly fields: (readonly [name: string, field: Field])[];
  /** Streams are few, and spelling one is slow. */
  private readonly spelled = new LRUCache<string, string>({
    max: 10_000,
    maxSize: 8 << 20,
    sizeCalculation: (labels, key) => labels.length + key.length,
  });

  constructor(
    sections: readonly Section[],
    private readonly extra: ValueMap,
    private readonly withKubernetes: boolean,
  ) {
    this.fields = sections.flatMap(({ settings }) =>
      Array.from(settings, ([name, { text }]) => [name, Field.parse(text || name)] as const),
    );
  }

  /** The event's labels as a JSON object, the same text for the same labels. Their fields leave the record. */
  take(event: Event): string {
    const values = this.fields.map(([, field]) => toText(event.get(field)));
    for (const [, field] of this.fields) event.delete(field);
    const packed = this.withKubernetes ? event.getPacked(KUBERNETES_LABELS) : undefined;
    let key = packed ? packed.source.buffer.toString("latin1", packed.start, packed.end) : "";
    for (const value of values) key = `${value.length} ${value}${key}`;
    let labels = this.spelled.get(key);
    if (labels === undefined) {
      const kubernetes = packed && event.get(KUBERNETES_LABELS);
      labels = this.spell(values, kubernetes instanceof Map ? kubernetes : new Map());
      this.spelled.set(key, labels);
    }
    return labels;
  }

  /** Of two labels with one name, the later source wins. To Loki, an empty label is no label. */
  private spell(values: readonly string[], kubernetes: ValueMap): string {
    const all = [...this.fields.map(([name], at) => [name, values[at]] as const), ...kubernetes, ...this.extra];
    const labels = all.map(([name, value]) => [labelName(name), toText(value)] as const).filter(([, value]) => value);
    if (labels.length === 0) return LAST_RESORT;
    return JSON.stringify(Object.fromEntries(labels.sort(([a], [b]) => Number(a > b) - Number(a < b))));
  }
}
