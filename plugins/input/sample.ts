import {
  BadInput,
  defineInput,
  now,
  param,
  parseJson,
  Storage,
  storageSection,
  type Value,
  type ValueMap,
} from "../../lib/index.ts";

const TICKS_PER_SECOND = 10;

function readSamples(text: string): ValueMap[] {
  const parsed = parseJson(text);
  const samples: Value[] = Array.isArray(parsed) ? parsed : [parsed];
  if (samples.length > 0 && samples.every((sample) => sample instanceof Map)) return samples;
  throw new BadInput("it must be a JSON object, or an array of them");
}

export default defineInput({
  type: "sample",
  summary: "Makes events at a steady rate, for trying a configuration out.",
  params: {
    tag: param.name("The events' tag."),
    sample: param
      .custom("json", "A record, or an array of records to take in turn.", readSamples)
      .alias("dummy")
      .default('{"message":"sample"}'),
    rate: param.integer("How many times a second events are made.", 0).default(1),
    size: param.integer("How many events are made each time.", 1).default(1),
    auto_increment_key: param.name("A key that counts the events, from 0.").optional(),
    storage: storageSection.optional(),
    reuse_record: param.ignored("Records are never shared."),
    suspend: param.ignored("Fluentd ignores it too."),
  },
  open({ tag, sample, rate, size, auto_increment_key, storage: stated }, context) {
    const { router } = context;
    const storage = stated && new Storage(stated, context);
    let made = 0;
    // Counted in tenths of a turn. It starts just short of one, so that the first tick makes events.
    let credit = rate > 0 ? TICKS_PER_SECOND - 1 : 0;
    context.every(1 / TICKS_PER_SECOND, () => {
      credit += rate;
      const count = Math.floor(credit / TICKS_PER_SECOND) * size;
      credit %= TICKS_PER_SECOND;
      if (!router.admits(tag)) return;
      const time = now();
      for (let i = 0; i < count; i++, made++) {
        const record = sample[made % sample.length] as ValueMap;
        router.events.add(tag, time, auto_increment_key ? new Map(record).set(auto_increment_key, made) : record);
      }
      // As Fluentd has it: the last number that was used.
      if (auto_increment_key && count > 0) storage?.set("auto_increment_value", made - 1);
    });
    return {
      start() {
        made = Number(storage?.load().auto_increment_value ?? -1) + 1 || 0;
      },
      close: () => storage?.close(),
    };
  },
});
