import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import {
  BadInput,
  boundedKey,
  defineFilter,
  type Event,
  keyLimitParams,
  numberOf,
  param,
  readPath,
  SettingError,
  toText,
  vectorParam,
  vrlParam,
} from "../../lib/index.ts";

interface Share {
  /** As it is written into the record. */
  readonly label: string;
  readonly ratio: number;
  /** Whether the event of this number passes. The first, 0, always does. */
  takes(number: number): boolean;
}

const ofRate = (rate: number): Share | undefined =>
  Number.isInteger(rate) && rate >= 1 ? { label: `${rate}`, ratio: 1 / rate, takes: (n) => n % rate === 0 } : undefined;

const ofRatio = (ratio: number): Share | undefined =>
  ratio > 0 && ratio <= 1
    ? { label: `${ratio}`, ratio, takes: (n) => Math.floor(n * ratio) > Math.floor((n - 1) * ratio) }
    : undefined;

function readRatio(ratio: number): Share | undefined {
  if (!ofRatio(ratio)) throw new BadInput("it must be more than 0, and at most 1");
  return ofRatio(ratio);
}

/** From 0 to 1, and the same in every process, so that all routers keep the same values. */
const placeOf = (text: string) => Number.parseInt(hash("sha1", text).slice(0, 12), 16) / 2 ** 48;

export default defineFilter({
  type: "sample",
  summary: "Keeps a share of the events.",
  params: {
    rate: param.integer("Keeps one event in this many.", 1).map(ofRate).optional(),
    ratio: param.float("Keeps this share, such as 0.13.").map(readRatio).optional(),
    rate_field: vectorParam
      .path("A field whose value, if it is a rate, is used in place of the stated one.")
      .optional(),
    ratio_field: vectorParam.path("The same for a ratio.").optional(),
    key_field: vectorParam.path("Events with one value of this field are all kept, or all dropped.").optional(),
    group_by: vectorParam.template("Each text that this gives is sampled by itself.").optional(),
    exclude: vrlParam.condition("Events for which this holds are all kept.").optional(),
    sample_rate_key: param
      .string("The field that gets the rate or ratio, as text. Empty for none.")
      .map((text) => (text ? readPath(text) : undefined))
      .default("sample_rate"),
    ...keyLimitParams,
  },
  open({ rate, ratio, rate_field, ratio_field, key_field, group_by, exclude, sample_rate_key, max_keys }) {
    const stated = rate ?? ratio;
    if (!stated || (rate && ratio)) throw new SettingError("ratio", "sample needs either rate or ratio");
    if ([rate_field, ratio_field, key_field].filter(Boolean).length > 1)
      throw new SettingError("key_field", "only one of key_field, rate_field and ratio_field can be set");
    const counts = new LRUCache<string, { seen: number }>({ max: max_keys });

    function ownShare(event: Event): Share | undefined {
      const field = rate_field ?? ratio_field;
      if (!field) return undefined;
      const value = event.get(field);
      return (rate_field ? ofRate : ofRatio)(numberOf(value) ?? Number(toText(value)));
    }

    function takes(event: Event, share: Share): boolean {
      if (key_field && event.has(key_field)) return placeOf(toText(event.get(key_field))) < share.ratio;
      const key = group_by ? boundedKey(`${share.label} ${group_by(event) ?? ""}`) : share.label;
      const count = counts.get(key) ?? { seen: 0 };
      if (count.seen === 0) counts.set(key, count);
      return share.takes(count.seen++);
    }

    return {
      bounded: exclude?.bounded ?? true,
      filter(event) {
        if (exclude?.test(event)) return true;
        const share = ownShare(event) ?? stated;
        if (!takes(event, share)) return false;
        if (sample_rate_key) event.set(sample_rate_key, share.label);
        return true;
      },
    };
  },
});
