// JavaScript forgets the groups inside a repeat at each turn, and Ruby does not. So after `(?:a=(?<a>\d)|b=(?<b>\d))+`
// has matched `a=1b=2`, Ruby has both. This finds the earlier turns' captures again.

const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?.|\)(?:(?:[*+?]|\{[\d,]+\})\??)?|[(|]/gs;
const REPEATS = /^\)(?:[*+]|\{(?![01]\}|0,1\}))/;
const MAY_BE_SKIPPED = /^(?:\||\)(?:[*?]|\{0))/;

interface Loop {
  /** Where its group starts, where that ends, and where its repeat ends, in the pattern. */
  readonly start: number;
  readonly groupEnd: number;
  readonly end: number;
  /** How many capturing groups come before it, and how many it has. */
  readonly before: number;
  readonly count: number;
}

/** The outermost repeats that have a capturing group which a turn may pass by. */
function findLoops(pattern: string): Loop[] {
  let loops: Loop[] = [];
  const open: { start: number; before: number; inner: number; branches: boolean }[] = [];
  let captures = 0;
  for (const { 0: token, index } of pattern.matchAll(TOKEN)) {
    if (token[0] === "(") {
      const before = token === "(" ? captures++ : captures;
      open.push({ start: index, before, inner: captures, branches: false });
    }
    const group = token[0] === ")" ? open.pop() : undefined;
    if (MAY_BE_SKIPPED.test(token)) for (const outer of open) outer.branches = true;
    if (!group?.branches || captures === group.inner || !REPEATS.test(token)) continue;
    const { start, before } = group;
    const loop = { start, groupEnd: index + 1, end: index + token.length, before, count: captures - before };
    loops = [...loops.filter((earlier) => earlier.start < start), loop];
  }
  return loops;
}

/** Makes the function that completes a match of `regex`, or undefined if its matches need none. */
export function earlierTurns({ source, flags }: RegExp): ((match: RegExpExecArray) => void) | undefined {
  // A piece of a pattern that refers back cannot run by itself.
  const loops = /(?<!\\)(?:\\\\)*\\[1-9]/.test(source) ? [] : findLoops(source);
  if (loops.length === 0) return undefined;
  const marked = loops.reduceRight(
    (text, { start, end }, index) =>
      `${text.slice(0, start)}(?<loop${index}>${text.slice(start, end)})${text.slice(end)}`,
    source,
  );
  const locator = new RegExp(marked, `${flags}d`);
  const turns = loops.map(({ start, groupEnd }) => {
    const turn = source.slice(start, groupEnd);
    return new RegExp(`${turn}(?=${turn}*$)`, `${flags}y`);
  });
  return (match) => {
    const places = locator.exec(match.input)?.indices?.groups;
    loops.forEach(({ before, count }, index) => {
      const [start, end] = places?.[`loop${index}`] ?? [0, 0];
      const turn = turns[index] as RegExp;
      const text = match.input.slice(0, end);
      const found: (string | undefined)[] = [];
      turn.lastIndex = start;
      for (let next = turn.exec(text); next?.[0]; next = turn.exec(text)) {
        for (let group = 1; group <= count; group++) found[group] = next[group] ?? found[group];
      }
      for (let group = 1; group <= count; group++) match[before + group] ??= found[group] as string;
    });
  };
}
