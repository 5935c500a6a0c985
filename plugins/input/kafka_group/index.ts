import type { BaseOptions } from "@platformatic/kafka";
import { type Context, defineInput, type Input, loadKafka, SettingError } from "../../../lib/index.ts";
import { EventMaker } from "./events.ts";
import { Member, pause } from "./member.ts";
import { type GroupSettings, params } from "./params.ts";
import { Subscription } from "./topics.ts";

const { clientOptions, explain, library } = await loadKafka();

const LONGEST_WAIT_SECONDS = 30;

export function open(settings: GroupSettings, context: Context): Input {
  const { closing, log } = context;
  if (settings.session_timeout < 1) throw new SettingError("session_timeout", "session_timeout must be at least 1s");
  const subscription = new Subscription(settings.topics, log);
  const maker = new EventMaker(settings, context);
  const consume = async (options: BaseOptions) => {
    const kafka = await library();
    for (let failures = 0; !closing.aborted; ) {
      const member = new Member(kafka, options, settings, maker, context);
      await member.run(subscription).catch((error) => {
        failures = member.joined ? 0 : failures + 1;
        const seconds = Math.min(2 ** failures / 4, LONGEST_WAIT_SECONDS);
        log.warnRarely("the consumer group cannot be joined", { next_retry_seconds: seconds, error: explain(error) });
        return pause(seconds, closing);
      });
    }
  };
  let consuming: Promise<void> | undefined;
  return {
    identity: `${settings.brokers} ${settings.consumer_group}`,
    start() {
      if (settings.topics.length === 0) throw new Error("topics is empty");
      consuming = consume(clientOptions(settings, settings.max_wait_time, log));
    },
    close: () => consuming,
  };
}

export default defineInput({
  type: "kafka_group",
  summary:
    "Reads Kafka topics as a member of a consumer group. An offset is committed only once its events are stored.",
  params,
  open,
});
