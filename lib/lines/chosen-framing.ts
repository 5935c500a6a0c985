import type { Framer, Framing } from "./framing.ts";

const LONGEST_HEAD = 64;

/** Lets a stream's first bytes, as Latin-1, decide how it is cut. `choose` returns undefined to see more of them. */
export function chosenFraming(choose: (head: string, isAll: boolean) => Framing | undefined): Framing {
  return (limit) => {
    let framer: Framer | undefined;
    return {
      cut(unread, sink) {
        const { source, start, end, ended } = unread;
        const isAll = ended || end - start >= LONGEST_HEAD;
        framer ??= choose(source.buffer.toString("latin1", start, Math.min(end, start + LONGEST_HEAD)), isAll)?.(limit);
        framer?.cut(unread, sink);
      },
    };
  };
}
