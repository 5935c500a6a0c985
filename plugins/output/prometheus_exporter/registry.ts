import {
  BadInput,
  type Context,
  type Event,
  type Family,
  type FamilyType,
  loadMetrics,
  readMetric,
  type Series,
  singleValue,
  toText,
} from "../../../lib/index.ts";
import { costOf, type Folding, familyTypeOf, fold, Members, type Reading, Samples } from "./readings.ts";

const { exposition, seriesCache } = await loadMetrics();

export interface RegistrySettings extends Folding {
  readonly default_namespace: string | undefined;
  readonly flush_period_secs: number;
  readonly suppress_timestamp: boolean;
  readonly max_held_size: number;
}

interface HeldFamily extends Omit<Family, "series"> {
  readonly names: string[];
  members: number;
}

interface HeldSeries extends Omit<Series, "value"> {
  readonly family: HeldFamily;
  readonly reading: Reading;
  readonly size: number;
}

/** The gauges that Vector writes beside a summary that it has computed. */
const EXTRAS = {
  min: ({ min }: Samples) => min,
  max: ({ max }: Samples) => max,
  avg: ({ sum, count }: Samples) => sum / count,
};

/** A series may be the only one of its family, so each is charged for one. */
const SERIES_SIZE = 400;

/** The series that are on the page. */
export class Registry {
  /** By each name that their lines use. */
  private readonly families = new Map<string, HeldFamily>();
  private readonly series;

  constructor(
    private readonly settings: RegistrySettings,
    context: Context,
  ) {
    this.series = seriesCache<HeldSeries>(context, {
      bytes: settings.max_held_size,
      setting: "max_held_size",
      seconds: settings.flush_period_secs,
      left: ({ family }, evicted) => {
        if (evicted) context.counters.drop("series evicted", 1);
        this.release(family);
      },
    });
  }

  private release(family: HeldFamily): void {
    if (--family.members === 0) for (const name of family.names) this.families.delete(name);
  }

  /** Two families that share a name would fail or falsify a whole scrape. */
  private familyFor(name: string, help: string, type: FamilyType): HeldFamily {
    const known = this.families.get(name);
    if (known?.name === name && known.type === type) return known;
    const extras = type === "summary" ? Object.keys(EXTRAS).map((extra) => `${name}_${extra}`) : [];
    const names = [...exposition.namesOf(name, type), ...extras];
    const rival = names.map((each) => this.families.get(each)).find(Boolean);
    if (rival) throw new BadInput(`the ${type} ${name} clashes with the ${rival.type} ${rival.name}`);
    return { name, help, type, names, members: 0 };
  }

  add(event: Event): void {
    const { settings } = this;
    const metric = readMetric(event);
    const type = familyTypeOf(metric, settings);
    const namespace = toText(event.get("namespace")) || settings.default_namespace;
    const name = exposition.metricName(namespace ? `${namespace}_${metric.name}` : metric.name);
    const tags = event.get("tags") ?? new Map();
    if (!(tags instanceof Map)) throw new BadInput("a metric's tags must be a map");
    const labels = exposition.labelText(
      Array.from(tags, ([tag, value]) => [tag, toText(singleValue(value))]),
      type,
    );
    const key = `${name} ${labels}`;
    const held = this.series.get(key);
    const family = this.familyFor(name, metric.name, type);
    const reading = fold(held?.reading, metric, settings);
    const { lines, size: ownSize } = costOf(reading, settings);
    // Charging for its lines bounds the page as well.
    const size = SERIES_SIZE + ownSize + lines * key.length;
    if (size + key.length > settings.max_held_size / 2) {
      this.series.delete(key);
      throw new BadInput(`the series ${name} alone would take half of max_held_size, and starts again`);
    }
    // A total is as of the scrape. With the time of its last part, Prometheus would refuse a late one.
    const stated =
      metric.incremental || settings.suppress_timestamp ? Number.NaN : Date.parse(toText(event.get("timestamp")));
    if (family.members++ === 0) for (const each of family.names) this.families.set(each, family);
    this.series.set(key, { family, labels, reading, size, milliseconds: Number.isNaN(stated) ? undefined : stated });
  }

  private valueOf(reading: Reading): Series["value"] {
    if (reading instanceof Members) return reading.known.size;
    return reading instanceof Samples ? reading.totals(this.settings.quantiles) : reading;
  }

  private *snapshot(): Generator<Family> {
    const byFamily = new Map<HeldFamily, HeldSeries[]>();
    for (const held of [...this.series.values()].reverse()) {
      const all = byFamily.get(held.family);
      if (all) all.push(held);
      else byFamily.set(held.family, [held]);
    }
    for (const [family, all] of byFamily) {
      yield { ...family, series: all.map((held) => ({ ...held, value: this.valueOf(held.reading) })) };
      for (const [extra, read] of family.type === "summary" ? Object.entries(EXTRAS) : []) {
        const series = all.flatMap((held) =>
          held.reading instanceof Samples && held.reading.count > 0 ? { ...held, value: read(held.reading) } : [],
        );
        if (series.length > 0) yield { name: `${family.name}_${extra}`, help: family.help, type: "gauge", series };
      }
    }
  }

  page(): Iterable<string> {
    return exposition.write(this.snapshot());
  }
}
