// Sends messages a partition's batch at a time. A broker takes or refuses such a batch whole, so after a failure it is
// known which events are there, and only the others are sent again.
import { type Log, loadKafka, WriteFailure } from "../../../lib/index.ts";
import { type Cluster, kindOf } from "./cluster.ts";
import type { Message } from "./messages.ts";
import type { ProducerSettings } from "./params.ts";

const { explain, isUnknownTopic } = await loadKafka();

/** Under the 1 MiB that a broker takes by default. */
const LARGEST_BATCH = 1_000_000;
/** Messages without a key move on to the next partition after this many bytes. */
const STICKY_SIZE = 256 << 10;
const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/;

export interface Unsent {
  readonly messages: readonly Message[];
  readonly failure: WriteFailure;
}

const failureOf = (topic: string, error: unknown) =>
  error instanceof WriteFailure ? error : new WriteFailure(kindOf(error), `topic ${topic}: ${explain(error)}`);

function groupBy<Key>(messages: readonly Message[], keyOf: (message: Message) => Key): [Key, Message[]][] {
  const groups = new Map<Key, Message[]>();
  for (const message of messages) {
    const key = keyOf(message);
    if (!groups.get(key)?.push(message)) groups.set(key, [message]);
  }
  return [...groups];
}

/** Where the batch that begins at `start` ends. It has at least one message, however large. */
function batchEnd(messages: readonly Message[], start: number): number {
  let size = 0;
  for (let end = start; end < messages.length; end++) {
    size += (messages[end] as Message).size;
    if (size > LARGEST_BATCH && end > start) return end;
  }
  return messages.length;
}

export class Sender {
  /** Starts anywhere, so that many agents with little to say do not all fill partition 0. */
  private rotation = Math.floor(Math.random() * 2 ** 30);

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: ProducerSettings,
    private readonly log: Log,
  ) {}

  /** Gives what did not arrive. */
  async send(messages: readonly Message[]): Promise<Unsent[]> {
    const topics = groupBy(messages, ({ topic }) => topic);
    return (await Promise.all(topics.map(([topic, own]) => this.sendToTopic(topic, own)))).flat();
  }

  private async sendToTopic(topic: string, messages: Message[]): Promise<Unsent[]> {
    const { use_default_for_unknown_topic, default_topic = topic } = this.settings;
    let count: number;
    try {
      count = await this.countPartitions(topic);
    } catch (error) {
      const unknown = error instanceof WriteFailure || isUnknownTopic(error);
      if (!unknown || !use_default_for_unknown_topic || topic === default_topic)
        return [{ messages, failure: failureOf(topic, error) }];
      this.log.warnRarely("a topic does not exist, so its events go to default_topic", { topic });
      return this.sendToTopic(default_topic, messages);
    }
    this.assignPartitions(messages, count);
    const partitions = groupBy(messages, ({ partition = 0 }) => partition);
    const sends = partitions.map(([partition, own]) => {
      if (partition < count) return this.sendInOrder(topic, partition, own);
      const failure = new WriteFailure("hopeless", `topic ${topic} has no partition ${partition}`);
      return [{ messages: own, failure }];
    });
    return (await Promise.all(sends)).flat();
  }

  private async countPartitions(topic: string): Promise<number> {
    if (!TOPIC_NAME.test(topic))
      throw new WriteFailure(
        "hopeless",
        `${JSON.stringify(topic.slice(0, 250))} cannot be a topic's name, which is up to 249 of A-Z a-z 0-9 . _ -`,
      );
    return this.cluster.countPartitions(topic);
  }

  private assignPartitions(messages: readonly Message[], count: number): void {
    let unkeyedSize = 0;
    const first = this.rotation;
    for (const message of messages) {
      if (message.partition !== undefined) continue;
      message.partition = (message.hash ?? first + Math.floor(unkeyedSize / STICKY_SIZE)) % count;
      if (message.hash === undefined) unkeyedSize += message.size;
    }
    this.rotation += Math.ceil(unkeyedSize / STICKY_SIZE);
  }

  /** Stops at the first failure, so that the partition keeps its order. */
  private async sendInOrder(topic: string, partition: number, messages: Message[]): Promise<Unsent[]> {
    for (let start = 0, end = 0; start < messages.length; start = end) {
      end = batchEnd(messages, start);
      try {
        await this.cluster.produce(topic, partition, messages.slice(start, end));
      } catch (error) {
        return [{ messages: messages.slice(start), failure: failureOf(topic, error) }];
      }
    }
    return [];
  }
}
