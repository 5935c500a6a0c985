import type { Framer, Framing } from "../../../lib/index.ts";

const LONGEST_HEAD = 16;

/** Lets a connection's first bytes, as Latin-1, decide how it is cut. `choose` returns undefined to see more of them. */
export function chosenFraming(choose: (head: string, ended: boolean) => Framing | undefined): Framing {
  return (limit) => {
    let framer: Framer | undefined;
    return {
      cut(unread, sink) {
        const { source, start, end, ended } = unread;
        framer ??= choose(source.buffer.toString("latin1", start, Math.min(end, start + LONGEST_HEAD)), ended)?.(limit);
        framer?.cut(unread, sink);
      },
    };
  };
}
