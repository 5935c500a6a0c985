// Limits on how fast files are read: bytes a second for each, and lines a period for a `<group>` of them.
import { BadInput, param, Regex, toText, type ValueMap } from "../../../lib/index.ts";

const CONTAINER_LOG = String.raw`/^\/var\/log\/containers\/(?<podname>[^_]+)_(?<namespace>[^_]+)_(?<container>.+)-(?<docker_id>[a-z0-9]{64})\.log$/`;
/** Lines are counted after they are read, so a limit on them is overshot by at most this much. */
const COUNTED_READ = 8192;

const readConditions = (match: ValueMap) =>
  [...match].map(([name, text]) => ({ name, regex: Regex.parse(toText(text)) }));

function positive(seconds: number): number {
  if (seconds <= 0) throw new BadInput("it must be more than 0");
  return seconds;
}

export const groupSection = param
  .section("Limits the lines that are read from groups of files.", {
    pattern: param.regex("Its named groups describe a file, by its path.").default(CONTAINER_LOG),
    rate_period: param.duration("The period that a limit holds for.").map(positive).default(5),
    rule: param
      .section("A group. A file belongs to the matching rule with the most conditions.", {
        match: param.hash("A regex for each of the named groups that matter.").map(readConditions).default("{}"),
        limit: param.integer("Lines a period, shared evenly among the group's files. -1 for no limit.", -1).default(-1),
      })
      .many(1),
  })
  .optional();

type GroupSettings = Awaited<ReturnType<typeof groupSection.read>>;

interface Group {
  readonly lines: number;
  readonly periodMs: number;
  members: number;
}

/** What has been used in a period, which starts with the first use. */
class Meter {
  private amount = 0;
  private endsAt = 0;

  get used(): number {
    return performance.now() < this.endsAt ? this.amount : 0;
  }

  add(amount: number, periodMs: number): void {
    if (this.used === 0) [this.amount, this.endsAt] = [0, performance.now() + periodMs];
    this.amount += amount;
  }
}

/** The limits on one file. */
export class Throttle {
  private readonly bytes = new Meter();
  private readonly lines = new Meter();

  constructor(
    private readonly bytesPerSecond: number,
    private readonly group: Group | undefined,
  ) {
    if (group) group.members++;
  }

  /** How many bytes may be read now. */
  get allowance(): number {
    const { group } = this;
    const bytes = this.bytesPerSecond - this.bytes.used;
    if (!group) return bytes;
    return this.lines.used < group.lines / group.members ? Math.min(bytes, COUNTED_READ) : 0;
  }

  spend(bytes: number, lines: number): void {
    this.bytes.add(bytes, 1000);
    if (this.group) this.lines.add(lines, this.group.periodMs);
  }

  release(): void {
    if (this.group) this.group.members--;
  }
}

/** Gives the throttle for a path, if any limit holds for it. */
export function throttler(bytesPerSecond = -1, settings?: GroupSettings): (path: string) => Throttle | undefined {
  const rules = [...(settings?.rule ?? [])]
    .sort((a, b) => b.match.length - a.match.length)
    .map(({ match, limit }) => ({ match, lines: limit, periodMs: (settings?.rate_period ?? 0) * 1000, members: 0 }));
  return (path) => {
    const found = settings?.pattern.exec(path);
    const captured = (name: string) => found?.[settings?.pattern.groups.find((one) => one.name === name)?.index ?? -1];
    const holds = ({ name, regex }: { name: string; regex: Regex }) => regex.test(captured(name) ?? "");
    const rule = rules.find(({ match }) => match.length === 0 || (found && match.every(holds)));
    const group = rule && rule.lines >= 0 ? rule : undefined;
    if (!group && bytesPerSecond <= 0) return undefined;
    return new Throttle(bytesPerSecond > 0 ? bytesPerSecond : Number.POSITIVE_INFINITY, group);
  };
}
