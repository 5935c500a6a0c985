// One membership of the group: from joining until the input closes, the topics change, or the group is lost.
import { setTimeout as sleep } from "node:timers/promises";
import type { Admin, BaseOptions, ConnectionPool, Consumer, RecordsBatch } from "@platformatic/kafka";
import { type Context, ignore, loadKafka, milliseconds, unlessAborted, until } from "../../../lib/index.ts";
import type { EventMaker } from "./events.ts";
import type { GroupSettings } from "./params.ts";
import { type Position, Positions } from "./positions.ts";
import { type Subscription, shareOut } from "./topics.ts";

const { explain, hasCode, library } = await loadKafka();

/** The most that one broker sends at once, bar a single larger batch. */
const LARGEST_FETCH = 4 << 20;
const LOOK_AGAIN_SECONDS = 5;

/** Waits, unless `signal` cuts it short. */
export const pause = (seconds: number, signal: AbortSignal) =>
  sleep(milliseconds(seconds), undefined, { signal }).catch(ignore);

export class Member {
  private readonly admin: Admin;
  private readonly consumer: Consumer;
  /** A fetch waits at the broker, and heartbeats and commits must not queue behind it. */
  private readonly fetchConnections: ConnectionPool;
  private readonly positions: Positions;
  private readonly ender = new AbortController();
  private failure: unknown;
  /** How often the group has given out its partitions, and which of those times `positions` are from. */
  private assignments = 0;
  private takenUp = -1;
  private readonly storing = new Set<Promise<unknown>>();

  constructor(
    kafka: Awaited<ReturnType<typeof library>>,
    options: BaseOptions,
    private readonly settings: GroupSettings,
    private readonly maker: EventMaker,
    private readonly context: Context,
  ) {
    const sessionTimeout = milliseconds(settings.session_timeout);
    const rebalanceTimeout = Math.max(60_000, sessionTimeout * 2);
    this.admin = new kafka.Admin(options);
    this.fetchConnections = new kafka.ConnectionPool(options.clientId, options);
    this.consumer = new kafka.Consumer({
      ...options,
      groupId: settings.consumer_group,
      sessionTimeout,
      rebalanceTimeout,
      heartbeatInterval: Math.min(3000, Math.floor(sessionTimeout / 6)),
      // The answer to a request to join comes only when the whole group has asked.
      requestTimeout: rebalanceTimeout + 5000,
      leaveGroupTimeout: 1000,
      autocreateTopics: false,
      partitionAssigner: shareOut,
    });
    this.positions = new Positions(this.consumer, settings.start_from_beginning, context);
    this.consumer.on("error", (error) => this.end(error));
    this.consumer.on("consumer:group:join", () => this.assignments++);
    this.consumer.on("consumer:heartbeat:error", ({ error }) =>
      this.warn("the group's coordinator does not answer", error),
    );
  }

  /** Whether it got as far as being given partitions. */
  get joined(): boolean {
    return this.assignments > 0;
  }

  private get ended(): boolean {
    return this.ender.signal.aborted;
  }

  /** False from the moment that a rebalance is heard of. */
  private get ownsPositions(): boolean {
    return this.takenUp === this.assignments && this.consumer.isActive();
  }

  private end(failure?: unknown): void {
    if (!this.ended) this.failure = failure;
    this.ender.abort();
  }

  private warn(message: string, error: unknown): void {
    if (!this.ended) this.context.log.warnRarely(message, { error: explain(error) });
  }

  /** Rejects if it was a failure that ended it. */
  async run(subscription: Subscription): Promise<void> {
    const { closing } = this.context;
    const end = () => this.end();
    closing.addEventListener("abort", end);
    await unlessAborted(
      this.work(subscription).catch((error) => this.end(error)),
      this.ender.signal,
    );
    closing.removeEventListener("abort", end);
    await Promise.allSettled(this.storing);
    // What cannot be committed now is read again, by whoever gets the partition.
    if (this.ownsPositions) await unlessAborted(this.positions.commit().catch(ignore), AbortSignal.timeout(2000));
    const closed = Promise.allSettled([this.consumer.close(), this.admin.close(), this.fetchConnections.close()]);
    await unlessAborted(closed, AbortSignal.timeout(2000));
    if (this.failure) throw this.failure;
  }

  private async work(subscription: Subscription): Promise<void> {
    const { counts, complete } = await subscription.resolve(this.admin);
    const watching = this.watchTopics(subscription, String([...counts]), complete);
    if (counts.size === 0) return watching;
    this.consumer.topics.trackAll(...counts.keys());
    await this.consumer.joinGroup({});
    await Promise.all([this.read(), this.commitOften()]);
  }

  /** Ends the membership when there are other topics or partitions to share out. */
  private async watchTopics(subscription: Subscription, known: string, complete: boolean): Promise<void> {
    const seconds = complete ? this.settings.refresh_topic_interval : LOOK_AGAIN_SECONDS;
    while (seconds > 0 && !this.ended) {
      await pause(seconds, this.ender.signal);
      if (this.ended) return;
      await subscription.resolve(this.admin).then(
        ({ counts }) => String([...counts]) === known || this.end(),
        (error) => this.warn("the topics could not be listed", error),
      );
    }
  }

  private async commitOften(): Promise<void> {
    while (!this.ended) {
      if (this.ownsPositions) {
        const started = performance.now();
        await this.positions.commit().catch((error) => {
          // The library tries to join again when a commit comes too late, and tells nobody else if that fails.
          if (!this.consumer.isActive()) throw error;
          if (this.ownsPositions) this.warn("offsets could not be committed", error);
        });
        this.context.counters.polls.commitSeconds += (performance.now() - started) / 1000;
      }
      await pause(this.settings.offset_commit_interval, this.ender.signal);
    }
  }

  private async read(): Promise<void> {
    const { consumer, positions } = this;
    for (;;) {
      await until(() => this.ended || consumer.isActive());
      if (this.ended) return;
      try {
        const { assignments } = this;
        if (this.takenUp !== assignments) {
          await positions.assign();
          this.takenUp = assignments;
          const partitions = positions.all.map(({ topic, partition }) => `${topic}/${partition}`).join(" ");
          this.context.log.info("partitions are assigned", { group: consumer.groupId, partitions });
        }
        await this.readFromLeaders();
      } catch (error) {
        this.warn("messages could not be fetched", error);
        consumer.clearMetadata();
        await pause(1, this.ender.signal);
      }
    }
  }

  /** Reads from each broker at its own pace, until a rebalance or a failure. */
  private async readFromLeaders(): Promise<void> {
    const { topics } = await this.consumer.metadata({ topics: this.consumer.topics.current });
    const leaderOf = ({ topic, partition }: Position) => topics.get(topic)?.partitions[partition]?.leader ?? -1;
    const idOf = ({ topic }: Position) => topics.get(topic)?.id ?? topic;
    const failures: unknown[] = [];
    const goesOn = () => !this.ended && this.ownsPositions && failures.length === 0;
    const readFrom = async (node: number) => {
      const own = this.positions.all.filter((position) => leaderOf(position) === node);
      while (goesOn()) {
        await this.fetch(node, own, idOf).catch((error) => failures.push(error));
        // A broker fills its answer in the order asked, so each partition gets a turn at the front.
        own.push(...own.splice(0, 1));
      }
    };
    const leaders = [...new Set(this.positions.all.map(leaderOf))];
    await (leaders.length > 0 ? Promise.all(leaders.map(readFrom)) : pause(0.2, this.ender.signal));
    if (failures.length > 0) throw failures[0];
  }

  private async fetch(node: number, own: Position[], idOf: (position: Position) => string): Promise<void> {
    const { max_bytes, min_bytes, max_wait_time, tag_source } = this.settings;
    const { router } = this.context;
    const unknown = { currentLeaderEpoch: -1, lastFetchedEpoch: -1 };
    const { polls } = this.context.counters;
    const started = performance.now();
    const answer = await this.consumer
      .fetch({
        node,
        connectionPool: this.fetchConnections,
        minBytes: min_bytes,
        maxBytes: Math.max(max_bytes, LARGEST_FETCH),
        maxWaitTime: milliseconds(max_wait_time),
        topics: own.map((position) => ({
          topicId: idOf(position),
          partitions: [
            { ...unknown, partition: position.partition, fetchOffset: position.offset, partitionMaxBytes: max_bytes },
          ],
        })),
      })
      .catch((error) => {
        if (!hasCode(error, "OFFSET_OUT_OF_RANGE")) throw error;
        return this.positions.mend(own);
      });
    polls.seconds += (performance.now() - started) / 1000;
    const byName = new Map(own.map((position) => [`${idOf(position)} ${position.partition}`, position]));
    const stored: Promise<unknown>[] = [];
    for (const { topicId, partitions } of answer?.responses ?? []) {
      for (const { partitionIndex, records: batches } of partitions) {
        const position = byName.get(`${topicId} ${partitionIndex}`);
        if (!position || !batches?.length) continue;
        const wait = router.ready(tag_source === "topic" ? this.maker.tagOf(position.topic) : undefined);
        if (wait) await unlessAborted(wait, this.ender.signal);
        if (!this.ended && this.ownsPositions) stored.push(this.store(position, batches));
      }
    }
    if (stored.length === 0) polls.empty++;
    const [failure] = (await Promise.all(stored)).filter(Boolean);
    if (failure) throw failure;
  }

  /** Resolves with the error, if the events could not be stored. */
  private store(position: Position, batches: readonly RecordsBatch[]): Promise<unknown> {
    let next = position.offset;
    for (const batch of batches) {
      this.maker.add(position.topic, position.partition, batch, position.offset);
      const end = batch.firstOffset + BigInt(batch.lastOffsetDelta + 1);
      if (end > next) next = end;
    }
    const stored = this.context.router
      .submit()
      .then(
        () => {
          position.offset = next;
        },
        (error: unknown) => error,
      )
      .finally(() => this.storing.delete(stored));
    this.storing.add(stored);
    return stored;
  }
}
