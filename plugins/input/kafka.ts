import { hostname } from "node:os";
import { defineInput, param } from "../../lib/index.ts";
import { open } from "./kafka_group/index.ts";
import { params } from "./kafka_group/params.ts";

const NEWEST = -1;

const placeParams = {
  partition: param.ignored("Every partition is read."),
  offset: param
    .integer("Where to start the first time: -1 after the newest message, or else at the oldest.")
    .default(NEWEST),
};

export default defineInput({
  type: "kafka",
  summary:
    "`kafka_group` with the parameters of Fluentd's single consumer. By default each host is a group of its own.",
  params: {
    ...params,
    ...placeParams,
    host: param.stated("A broker's host, in place of `brokers`."),
    port: param.port("Its port.").optional(),
    consumer_group: param.stated("The group. By default, `client_id` and the host's name."),
    topics: params.topics.default(""),
    topic: param.section("Another topic.", { topic: param.name("Its name."), ...placeParams }).many(),
    start_from_beginning: params.start_from_beginning.default(false),
    interval: param.ignored("A broker answers as soon as it has messages."),
    offset_zookeeper: param.ignored("Offsets are kept in Kafka."),
    offset_zk_root_node: param.ignored("Offsets are kept in Kafka."),
  },
  open(settings, context) {
    const { host, port, topic: sections } = settings;
    return open(
      {
        ...settings,
        brokers: host || port ? [`${host ?? "localhost"}:${port ?? 9092}`] : settings.brokers,
        consumer_group: settings.consumer_group ?? `${settings.client_id}-${hostname()}`,
        topics: [...settings.topics, ...sections.map(({ topic }) => topic)],
        start_from_beginning:
          settings.start_from_beginning || [settings, ...sections].some(({ offset }) => offset !== NEWEST),
      },
      context,
    );
  },
});
