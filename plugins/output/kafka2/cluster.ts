// The requests that the output makes of Kafka, each with its quick retries.
import { setTimeout as sleep } from "node:timers/promises";
import type { API, Producer } from "@platformatic/kafka";
import { type FailureKind, ignore, type Log, loadKafka, milliseconds } from "../../../lib/index.ts";
import type { Message } from "./messages.ts";
import type { ProducerSettings } from "./params.ts";
import { recordBatch, type Stamp } from "./record-batch.ts";

const { clientOptions, hasCode, isUnknownTopic, library } = await loadKafka();

const PRODUCE = 0;
const RETRY_MILLISECONDS = 250;
const SEQUENCES = 2 ** 31;

export function kindOf(error: unknown): FailureKind {
  if (hasCode(error, "MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE")) return "too-large";
  return hasCode(error, "INVALID_RECORD", "INVALID_TIMESTAMP") ? "refused" : "retry";
}

type ProduceRequest = [topic: string, partition: number, batch: Buffer];

export class Cluster {
  private readonly client: Promise<Producer>;
  private readonly ackTimeout: number;
  private produceApi: API<ProduceRequest, unknown> | undefined;
  private closed = false;
  /** For an idempotent producer: who the brokers take it for, with the next sequence number of each partition. */
  private identity: (Omit<Stamp, "sequence"> & { readonly sequences: Map<string, number> }) | undefined;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly settings: ProducerSettings,
    log: Log,
  ) {
    this.ackTimeout = settings.ack_timeout ?? 5;
    const options = clientOptions(settings, this.ackTimeout, log);
    this.client = library().then(({ Producer }) => new Producer({ ...options, retries: 0 }));
  }

  private async retrying<Result>(request: (client: Producer) => Promise<Result>): Promise<Result> {
    const client = await this.client;
    for (let retries = this.settings.max_send_retries; ; retries--) {
      try {
        return await request(client);
      } catch (error) {
        if (kindOf(error) !== "retry" || isUnknownTopic(error) || this.closed) throw error;
        // The leader may have moved.
        client.clearMetadata();
        if (retries === 0) throw error;
        await sleep(RETRY_MILLISECONDS);
      }
    }
  }

  countPartitions(topic: string): Promise<number> {
    return this.retrying(async (client) => {
      const count = (await client.metadata({ topics: [topic] })).topics.get(topic)?.partitionsCount;
      if (!count) throw new Error("it has no partitions that can be written to");
      return count;
    });
  }

  produce(topic: string, partition: number, messages: readonly Message[]): Promise<void> {
    if (!this.settings.idempotent) return this.send(topic, partition, messages);
    const sent = this.turn.then(() => this.sendStamped(topic, partition, messages));
    this.turn = sent.catch(ignore);
    return sent;
  }

  private async sendStamped(topic: string, partition: number, messages: readonly Message[]): Promise<void> {
    const identity = this.identity ?? {
      ...(await this.retrying((client) => client.initIdempotentProducer({}))),
      sequences: new Map<string, number>(),
    };
    const sequence = identity.sequences.get(`${topic} ${partition}`) ?? 0;
    // After a failure it is not known whether these numbers are used, and other messages under them could be discarded.
    this.identity = undefined;
    await this.send(topic, partition, messages, { ...identity, sequence });
    identity.sequences.set(`${topic} ${partition}`, (sequence + messages.length) % SEQUENCES);
    this.identity = identity;
  }

  private async send(topic: string, partition: number, messages: readonly Message[], stamp?: Stamp): Promise<void> {
    const batch = await recordBatch(messages, this.settings.compression_codec, stamp);
    // The library copies the batch before it writes to a socket.
    await this.retrying(async (client) => {
      const { topics, brokers } = await client.metadata({ topics: [topic] });
      const leader = brokers.get(topics.get(topic)?.partitions[partition]?.leader ?? -1);
      if (!leader) throw new Error(`partition ${partition} has no leader`);
      this.produceApi ??= await this.chooseProduceApi(client);
      await this.produceApi.async(await client.connections.get(leader), topic, partition, batch.content);
    }).finally(() => batch.release());
  }

  /** Versions 3 (Kafka 0.11) to 7 (2.1, and needed for zstd) have the same request. */
  private async chooseProduceApi(client: Producer): Promise<API<ProduceRequest, unknown>> {
    const { createAPI, produceV3, produceV7, Writer } = await library();
    const { required_acks: acks } = this.settings;
    const newest = (await client.listApis()).find(({ apiKey }) => apiKey === PRODUCE)?.maxVersion ?? 0;
    const { api, parseResponse } = newest >= 7 ? produceV7 : produceV3;
    const request = (...[topic, partition, batch]: ProduceRequest) => {
      const out = Writer.create()
        .appendString(null, false)
        .appendInt16(acks)
        .appendInt32(milliseconds(this.ackTimeout));
      out.appendInt32(1).appendString(topic, false).appendInt32(1).appendInt32(partition).appendBytes(batch, false);
      out.context.noResponse = acks === 0;
      return out;
    };
    return createAPI<ProduceRequest, unknown>(PRODUCE, api.version, request, parseResponse, false, false);
  }

  async close(): Promise<void> {
    this.closed = true;
    await (await this.client).close();
  }
}
