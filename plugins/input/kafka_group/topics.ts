// Which topics the input reads, and how their partitions are shared out.
import type { Admin, GroupPartitionsAssigner } from "@platformatic/kafka";
import { type Log, loadKafka, Regex } from "../../../lib/index.ts";

const { explain, hasCode, isUnknownTopic } = await loadKafka();

export class Subscription {
  private readonly names: string[];
  private readonly patterns: Regex[];

  constructor(
    topics: readonly string[],
    private readonly log: Log,
  ) {
    const isPattern = (topic: string) => /^\/.+\/$/.test(topic);
    this.names = topics.filter((topic) => !isPattern(topic));
    this.patterns = topics.filter(isPattern).map(Regex.parse);
  }

  /** The topics that can be read now, each with its count of partitions. One that cannot does not hold up the others. */
  async resolve(admin: Admin): Promise<{ counts: Map<string, number>; complete: boolean }> {
    const all = this.patterns.length > 0 ? await admin.listTopics() : [];
    const matching = all.filter((topic) => this.patterns.some((pattern) => pattern.exec(topic)));
    const wanted = new Set([...this.names, ...matching].sort());
    const counts = new Map<string, number>();
    for (const topic of wanted) {
      try {
        // A topic that only matched may have been deleted since, and must not be made again.
        const autocreateTopics = this.names.includes(topic);
        const { topics } = await admin.metadata({ topics: [topic], forceUpdate: true, autocreateTopics });
        counts.set(topic, topics.get(topic)?.partitionsCount ?? 0);
      } catch (error) {
        if (!isUnknownTopic(error) && !hasCode(error, "TOPIC_AUTHORIZATION_FAILED", "INVALID_TOPIC_EXCEPTION"))
          throw error;
        this.log.warnRarely("a topic cannot be read yet", { topic, error: explain(error) });
      }
    }
    return { counts, complete: counts.size > 0 && counts.size === wanted.size };
  }
}

/** Round robin. The library's own would give a member topics that it has not asked for, and leave out some that it has. */
export const shareOut: GroupPartitionsAssigner = (_leader, members, _topics, { topics }) => {
  const shares = [...members.keys()]
    .sort()
    .map((memberId) => ({ memberId, assignments: new Map<string, { topic: string; partitions: number[] }>() }));
  let turn = 0;
  for (const [topic, { partitionsCount }] of topics) {
    const readers = shares.filter(({ memberId }) => members.get(memberId)?.topics?.includes(topic));
    readers.forEach(({ assignments }, place) => {
      const partitions = Array.from({ length: partitionsCount }, (_, partition) => partition);
      assignments.set(topic, {
        topic,
        partitions: partitions.filter((partition) => (turn + partition) % readers.length === place),
      });
    });
    turn += partitionsCount;
  }
  return shares;
};
