import { type Context, defineOutput, type Output, type Settings } from "../../../lib/index.ts";
import { openProducer } from "./output.ts";
import { params } from "./params.ts";

export function open(settings: Settings<typeof params>, context: Context): Output {
  const { topic, topic_key, format } = settings;
  const place = context.chunkKeys.fields.findIndex(({ name }) => name === topic_key);
  return openProducer(
    settings,
    format,
    (chunk) => {
      // A name that Kafka does not allow is refused later, whole.
      const name = topic ? topic.expand(chunk, String) : chunk.key.values[place];
      return () => name;
    },
    context,
  );
}

export default defineOutput({
  type: "kafka2",
  summary: "Produces a Kafka message for each event.",
  params,
  buffer: { chunk_keys: "topic" },
  open,
});
