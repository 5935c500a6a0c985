// How far each partition has been read. A position moves only over events that have their receipt.
import type { Consumer } from "@platformatic/kafka";
import type { Context } from "../../../lib/index.ts";

export interface Position {
  readonly topic: string;
  readonly partition: number;
  /** The next message to read. */
  offset: bigint;
  committed: bigint;
}

/** The times that stand for the two ends of a partition, in a request for offsets. */
const OLDEST = -2n;
const NEWEST = -1n;

export class Positions {
  /** The partitions that the group has given to this member. */
  all: Position[] = [];

  constructor(
    private readonly consumer: Consumer,
    private readonly fromBeginning: boolean,
    private readonly context: Context,
  ) {}

  /** Takes up a new assignment. A partition that stays here goes on from where it was, even if that was not committed. */
  async assign(): Promise<void> {
    const topics = (this.consumer.assignments ?? []).filter(({ partitions }) => partitions.length > 0);
    const before = new Map(this.all.map(({ topic, partition, offset }) => [`${topic} ${partition}`, offset]));
    const offsets = topics.length > 0 ? await this.consumer.listCommittedOffsets({ topics }) : undefined;
    const all = topics.flatMap(({ topic, partitions }) =>
      partitions.map((partition) => {
        const committed = offsets?.get(topic)?.[partition] ?? -1n;
        const reached = before.get(`${topic} ${partition}`) ?? -1n;
        return { topic, partition, committed, offset: reached > committed ? reached : committed };
      }),
    );
    const fresh = all.filter(({ offset }) => offset < 0n);
    const startOf = await this.ends(fresh, this.fromBeginning ? OLDEST : NEWEST);
    for (const position of fresh) position.offset = startOf(position);
    this.all = all;
  }

  private async ends(positions: readonly Position[], timestamp: bigint): Promise<(position: Position) => bigint> {
    const topics = [...new Set(positions.map(({ topic }) => topic))];
    const offsets = topics.length > 0 ? await this.consumer.listOffsets({ topics, timestamp }) : undefined;
    return ({ topic, partition }) => offsets?.get(topic)?.[partition] ?? 0n;
  }

  /** Moves each of these that lies outside its partition back into it. */
  async mend(positions: readonly Position[]): Promise<void> {
    const { counters, log } = this.context;
    const [oldestOf, newestOf] = [await this.ends(positions, OLDEST), await this.ends(positions, NEWEST)];
    for (const position of positions) {
      const { topic, partition, offset } = position;
      const [oldest, newest] = [oldestOf(position), newestOf(position)];
      if (offset < oldest) {
        const messages = Number(oldest - offset);
        counters.drop("expired", messages);
        log.error("Kafka deleted messages before they were read", { topic, partition, messages });
        position.offset = oldest;
      } else if (offset > newest) {
        log.warn("a partition is shorter than the group's offset, so start_from_beginning decides", {
          topic,
          partition,
        });
        position.offset = this.fromBeginning ? oldest : newest;
      }
    }
  }

  async commit(): Promise<void> {
    const moved = this.all.filter(({ offset, committed }) => offset !== committed);
    const offsets = moved.map(({ topic, partition, offset }) => ({ topic, partition, offset, leaderEpoch: -1 }));
    if (moved.length > 0) await this.consumer.commit({ offsets });
    moved.forEach((position, index) => {
      position.committed = offsets[index]?.offset ?? position.committed;
    });
  }
}
