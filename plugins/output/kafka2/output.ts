// The output behind every spelling: kafka2, rdkafka2, kafka_buffered and kafka.
import {
  type BufferedOutput,
  type Chunk,
  type Context,
  compressor,
  type Event,
  type Formatter,
  SettingError,
  unlessAborted,
  Writer,
} from "../../../lib/index.ts";
import { Cluster } from "./cluster.ts";
import { type Message, MessageMaker } from "./messages.ts";
import type { ProducerSettings } from "./params.ts";
import { Sender, type Unsent } from "./sender.ts";

/** Gives the topic that a chunk or an event names, if any. */
export type TopicFinder = (chunk: Chunk) => (event: Event) => string | null | undefined;

function check(settings: ProducerSettings): void {
  if (settings.use_default_for_unknown_topic && !settings.default_topic)
    throw new SettingError("use_default_for_unknown_topic", "use_default_for_unknown_topic needs default_topic");
  if (settings.idempotent && settings.required_acks !== -1)
    throw new SettingError("idempotent", "idempotent needs required_acks -1");
  if (settings.compression_codec === "zstd") compressor("zstd");
}

/** Tells the router what became of the events that did not arrive. */
function report(chunk: Chunk, unsent: readonly Unsent[], tried: number): void {
  const { failure: first } = unsent.find(({ failure }) => failure.kind === "retry") ?? unsent[0] ?? {};
  const noneArrived = unsent.reduce((sum, { messages }) => sum + messages.length, 0) === tried;
  // The router then waits, or halves the chunk to find the guilty events.
  if (first && noneArrived && !unsent.some(({ failure }) => failure.kind === "hopeless")) throw first;
  for (const { messages, failure } of unsent) {
    for (const { number } of messages) {
      if (failure.kind === "hopeless") chunk.refuse(number, failure.message);
      else chunk.retry(number, failure.message);
    }
  }
}

export function openProducer(
  settings: ProducerSettings,
  formatter: Pick<Formatter, "format" | "contentType">,
  findTopic: TopicFinder,
  { counters, log }: Context,
): BufferedOutput {
  check(settings);
  const maker = new MessageMaker(settings, formatter);
  let cluster: Cluster;
  let sender: Sender;
  const isKept = ({ messages, failure }: Unsent) => {
    if (!settings.discard_kafka_delivery_failed || failure.kind !== "retry") return true;
    counters.drop("delivery_failed", messages.length);
    log.warnRarely("events are discarded, as discard_kafka_delivery_failed is true", {
      events: messages.length,
      error: failure.message,
    });
    return false;
  };
  return {
    identity: `${settings.brokers} ${settings.default_topic ?? ""}`.trim(),
    writeLimit: 4 << 20,
    start() {
      cluster = new Cluster(settings, log);
      sender = new Sender(cluster, settings, log);
    },
    async write(chunk) {
      const topicOf = findTopic(chunk);
      const values = new Writer(chunk.size * 1.25);
      const messages: Message[] = [];
      const now = Date.now();
      chunk.forEach((event, number) => {
        messages.push(maker.make(event, number, topicOf(event) || settings.default_topic || event.tag, now, values));
      }, values);
      const sending = sender.send(messages);
      await unlessAborted(sending, chunk.signal);
      chunk.signal.throwIfAborted();
      values.release();
      report(chunk, (await sending).filter(isKept), messages.length);
    },
    close: () => cluster.close(),
  };
}
