// The `<metric>` sections of the `prometheus` filter and output.
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";
import { readFloat } from "../config/values.ts";
import { BadInput, messageOf } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import { type Family, labelText, metricName } from "../metrics/exposition.ts";
import type { Context } from "../plugin/context.ts";
import { numberOf } from "../state/values.ts";
import type { Labels, TimedSeries } from "./families.ts";
import { freeLabels, type LabelValue, labelsSection, labelValue, workerLabel } from "./labels.ts";

const LONGEST_LABELS = 4096;

const metricParams = {
  name: param.name("The metric's name.").map((name) => {
    if (metricName(name) === name) return name;
    throw new BadInput("a name has only letters, digits, _ and :, and starts with no digit");
  }),
  type: param.choice("Its type.", ["counter", "gauge", "summary", "histogram"]),
  desc: param.string("Its help text."),
  key: param.field("The field with the value. A counter without one counts events.").optional(),
  buckets: param
    .list("A histogram's upper limits.")
    .map((texts) => [...new Set(texts.map(readFloat))].filter(Number.isFinite).sort((a, b) => a - b))
    .default("0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10"),
  initialized: param.boolean("Serves the series at zero before their first event.").default(false),
  max_series: param
    .integer("The most sets of labels. An event that would add another is not measured.", 1)
    .default(10_000),
  labels: labelsSection,
  initlabels: freeLabels("For `initialized`: a value for each label that depends on the event.").many(),
};

export const instrumentParams = {
  labels: labelsSection,
  metric: param.section("A metric to keep.", metricParams).many(),
};

interface Cell {
  readonly labels: string;
  count: number;
  /** For a gauge, its value. */
  sum: number;
  turn: number;
  readonly buckets: number[];
}

let turns = 0;

class Instrument {
  private readonly cells = new Map<string, Cell>();
  private readonly fixed: [string, string][] = [];
  private readonly varying: [string, Exclude<LabelValue, string>][] = [];
  private readonly limits: readonly number[];

  constructor(
    private readonly settings: Settings<typeof metricParams>,
    shared: Labels,
    context: Context,
  ) {
    const { name, type, key, buckets, labels, initialized } = settings;
    if (!key && type !== "counter") throw new SettingError("metric", `the ${type} ${name} needs a key`);
    this.limits = type === "histogram" ? buckets : [];
    for (const [label, text] of Object.entries({ ...shared, ...labels })) {
      const value = labelValue(text, context);
      if (typeof value === "string") this.fixed.push([label, value]);
      else this.varying.push([label, value]);
    }
    if (initialized) this.initialize();
  }

  private initialize(): void {
    const { name, initlabels } = this.settings;
    const needed = this.varying.map(([label]) => label);
    for (const stated of initlabels.length > 0 ? initlabels : [{} as Labels]) {
      if (Object.keys(stated).sort().join() !== needed.toSorted().join())
        throw new SettingError(
          "metric",
          `each <initlabels> of ${name} must set exactly: ${needed.join(", ") || "nothing"}`,
        );
      this.cellFor(needed.map((label) => stated[label] ?? ""));
    }
  }

  private cellFor(values: readonly string[]): Cell {
    const key = values.length > 1 ? JSON.stringify(values) : (values[0] ?? "");
    let cell = this.cells.get(key);
    if (cell) return cell;
    const { name, type, max_series } = this.settings;
    if (this.cells.size >= max_series) throw new BadInput(`${name} has max_series (${max_series}) sets of labels`);
    if (key.length > LONGEST_LABELS) throw new BadInput(`the labels of ${name} are over ${LONGEST_LABELS} characters`);
    const own = this.varying.map(([label], index) => [label, values[index] ?? ""] as const);
    cell = {
      labels: labelText([...this.fixed, ...own], type),
      count: 0,
      sum: 0,
      turn: 0,
      buckets: this.limits.map(() => 0),
    };
    this.cells.set(key, cell);
    return cell;
  }

  /** An event without the key is passed over. */
  measure(event: Event): void {
    const { name, type, key } = this.settings;
    const value = key ? event.get(key) : 1;
    if (value === undefined || value === null) return;
    const number = typeof value === "string" ? Number(value.trim() || Number.NaN) : (numberOf(value) ?? Number.NaN);
    if (!Number.isFinite(number)) throw new BadInput(`${name} needs a number in ${key?.name}`);
    if (type === "counter" && number < 0) throw new BadInput(`the counter ${name} cannot go down`);
    const cell = this.cellFor(this.varying.map(([, read]) => read(event)));
    cell.count++;
    cell.sum = type === "gauge" ? number : cell.sum + number;
    cell.turn = ++turns;
    const bucket = this.limits.findIndex((limit) => number <= limit);
    if (bucket >= 0) (cell.buckets[bucket] as number)++;
  }

  get family(): Family {
    const { name, type, desc } = this.settings;
    const series = Array.from(this.cells.values(), ({ labels, count, sum, turn, buckets }): TimedSeries => {
      if (type === "counter" || type === "gauge") return { labels, value: sum, turn };
      return { labels, value: { count, sum, points: this.limits.map((limit, index) => [limit, buckets[index] ?? 0]) } };
    });
    return { name, type, help: desc, series };
  }
}

export class Instruments {
  private constructor(
    private readonly all: readonly Instrument[],
    private readonly context: Context,
  ) {}

  static async open({ labels, metric }: Settings<typeof instrumentParams>, context: Context): Promise<Instruments> {
    const shared = { ...labels, ...(await workerLabel(context)) };
    return new Instruments(
      metric.map((settings) => new Instrument(settings, shared, context)),
      context,
    );
  }

  /**
   * Returns false if a metric could not use the event, and no `@ERROR` took it. Such an event is no dead letter: it
   * goes on to its destination as usual, and dead letters at their quota would hold up that route.
   */
  measure(event: Event): boolean {
    const { context } = this;
    let reason: string | undefined;
    for (const instrument of this.all) {
      try {
        instrument.measure(event);
      } catch (error) {
        reason ??= messageOf(error);
      }
    }
    if (reason === undefined) return true;
    context.log.warnRarely("an event could not be measured", { tag: event.tag, reason });
    if (!context.errorLabelTakes(event.tag)) return false;
    context.reject(event, reason);
    return true;
  }

  get families(): Family[] {
    return this.all.map(({ family }) => family);
  }
}
