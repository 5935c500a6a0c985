/** From a first event number up to, but not including, a second. */
export type Range = readonly [from: number, to: number];

/** Some of a chunk's events, by number. */
export class Selection {
  readonly count: number;

  /** `ranges` rise, and do not touch. */
  constructor(readonly ranges: readonly Range[]) {
    this.count = ranges.reduce((sum, [from, to]) => sum + to - from, 0);
  }

  /** From ranges in rising order. */
  static joining(pieces: Iterable<Range>): Selection {
    const ranges: [number, number][] = [];
    for (const [from, to] of pieces) {
      const last = ranges.at(-1);
      if (last?.[1] === from) last[1] = to;
      else if (to > from) ranges.push([from, to]);
    }
    return new Selection(ranges);
  }

  static of(numbers: Iterable<number>): Selection {
    return Selection.joining([...numbers].sort((a, b) => a - b).map((number) => [number, number + 1]));
  }

  /** The first `count` events, and the rest. */
  split(count: number): [Selection, Selection] {
    const head: Range[] = [];
    const tail: Range[] = [];
    let left = count;
    for (const [from, to] of this.ranges) {
      const cut = Math.min(to, from + left);
      head.push([from, cut]);
      tail.push([cut, to]);
      left -= cut - from;
    }
    return [Selection.joining(head), Selection.joining(tail)];
  }
}
