// Prometheus's text format, version 0.0.4. prom-client does not fit: it fixes a metric's label names in advance, and
// cannot be told a histogram's or a summary's totals.

export const CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

export type FamilyType = "counter" | "gauge" | "histogram" | "summary";

export interface Totals {
  readonly count: number;
  readonly sum: number;
  /** In rising order. A histogram's upper limits, each with the count of its own bucket; a summary's quantiles. */
  readonly points: readonly (readonly [at: number, value: number])[];
}

export interface Series {
  /** As `labelText` gives them. */
  readonly labels: string;
  /** A number for a counter or a gauge. */
  readonly value: number | Totals;
  readonly milliseconds?: number | undefined;
}

export interface Family {
  /** As `metricName` gives it. */
  readonly name: string;
  readonly help: string;
  readonly type: FamilyType;
  readonly series: Iterable<Series>;
}

const OWN_LABEL: Partial<Record<FamilyType, string>> = { histogram: "le", summary: "quantile" };

export const metricName = (text: string) => text.replace(/[^\w:]/gu, "_").replace(/^(?=\d|$)/, "_");

/** Every name that the lines of such a family use. No other family may use one of them. */
export function namesOf(name: string, type: FamilyType): string[] {
  if (!OWN_LABEL[type]) return [name];
  return [name, `${name}_sum`, `${name}_count`, ...(type === "histogram" ? [`${name}_bucket`] : [])];
}

const escaped = (text: string, special: RegExp) => text.replace(special, (it) => (it === "\n" ? "\\n" : `\\${it}`));

/** Equal for labels that Prometheus takes for equal: their order does not count, nor does one that is empty. */
export function labelText(labels: Iterable<readonly [name: string, value: string]>, type: FamilyType): string {
  const values = new Map<string, string>();
  for (const [stated, value] of [...labels].sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (value === "") continue;
    const plain = stated.replace(/\W/gu, "_").replace(/^(?=\d|$)/, "_");
    const name = plain === OWN_LABEL[type] || plain.startsWith("__") ? `exported_${plain}` : plain;
    // A repeated label would fail the whole scrape.
    values.set(name, values.has(name) ? `${values.get(name)};${value}` : value);
  }
  return Array.from(values, ([name, value]) => `${name}="${escaped(value, /[\\"\n]/g)}"`)
    .sort()
    .join(",");
}

function numberText(value: number): string {
  return Math.abs(value) === Number.POSITIVE_INFINITY ? `${value > 0 ? "+" : "-"}Inf` : String(value);
}

function seriesText({ name, type }: Family, { labels, value, milliseconds }: Series): string {
  const end = milliseconds === undefined ? "\n" : ` ${milliseconds}\n`;
  const line = (suffix: string, number: number, all = labels) =>
    `${name}${suffix}${all && `{${all}}`} ${numberText(number)}${end}`;
  if (typeof value === "number") return line("", value);
  const labelled = (at: number) => `${labels && `${labels},`}${OWN_LABEL[type]}="${numberText(at)}"`;
  let text = "";
  let below = 0;
  for (const [at, number] of value.points) {
    below += number;
    if (type === "summary") text += line("", number, labelled(at));
    else if (at < Number.POSITIVE_INFINITY) text += line("_bucket", below, labelled(at));
  }
  if (type === "histogram") text += line("_bucket", value.count, labelled(Number.POSITIVE_INFINITY));
  return text + line("_sum", value.sum) + line("_count", value.count);
}

/** The page, in pieces. */
export function* write(families: Iterable<Family>): Generator<string> {
  for (const family of families) {
    yield `# HELP ${family.name} ${escaped(family.help, /[\\\n]/g)}\n# TYPE ${family.name} ${family.type}\n`;
    for (const series of family.series) yield seriesText(family, series);
  }
}
