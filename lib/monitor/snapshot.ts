// What a router has done and holds, at one moment. It is plain JSON, so that it can travel between workers.
import type { Counters } from "../base/counters.ts";
import type { Family } from "../metrics/exposition.ts";

export interface FileFigures {
  readonly path: string;
  readonly inode: number;
  /** How far its events have their receipt. */
  readonly position: number;
  readonly unread: number;
  /** Another file, or none, is at its path by now. */
  readonly rotated: boolean;
}

export interface TailFigures {
  readonly opened: number;
  readonly closed: number;
  readonly rotated: number;
  readonly throttled: number;
  readonly files: readonly FileFigures[];
}

/** What a plugin's instance can add to a snapshot. */
export interface Observed {
  tailFigures?(): TailFigures | undefined;
  /** Metrics for the `prometheus` source to serve. */
  families?(plugins: readonly PluginSnapshot[]): Family[];
}

/** The longest run of failures among a buffer's chunk keys. Times are in seconds since 1970. */
export interface Retry {
  readonly since: number;
  readonly nextTry: number;
  readonly failures: number;
  readonly error: string;
}

export interface BufferSnapshot {
  readonly type: string;
  readonly events: number;
  readonly bytes: number;
  readonly limit: number;
  /** Chunks that are due. The others are staged: still gathering events. */
  readonly queued: { readonly chunks: number; readonly bytes: number };
  readonly stagedChunks: number;
  readonly oldestSeconds: number;
  readonly timekeys: readonly number[];
  /** Why it takes no more, if that is so. */
  readonly fullness?: string | undefined;
  /** When it is full, it drops its oldest chunk and does not push back. */
  readonly evicts: boolean;
  readonly retry?: Retry | undefined;
}

export type Counts = Omit<Counters, "dropped" | "drop"> & {
  readonly dropped: Readonly<Record<string, number>>;
  readonly connections: number;
};

export interface PluginSnapshot {
  /** Its `@id`, or else a name that is the same in every worker and after a restart. */
  readonly id: string;
  readonly kind: "input" | "filter" | "output";
  readonly type: string;
  readonly label: string;
  readonly pattern: string;
  /** It is a store or a secondary of another output. */
  readonly nested: boolean;
  /** Whether it holds other outputs, and writes nothing itself. */
  readonly fansOut: boolean;
  /** In milliseconds since 1970. */
  readonly startedAt: number;
  readonly config: Readonly<Record<string, string>>;
  readonly counts: Counts;
  readonly buffer?: BufferSnapshot | undefined;
  readonly tail?: TailFigures | undefined;
}

export interface Snapshot {
  readonly workerId: number;
  readonly phase: "starting" | "running" | "stopping";
  readonly plugins: readonly PluginSnapshot[];
  /** What befell events outside any plugin: tags without a match, loops and evicted dead letters. */
  readonly routing: Pick<Counts, "dropped" | "deadLetters">;
  readonly deadLetters: {
    readonly bytes: number;
    readonly quota: number;
    readonly unparsedBytes: number;
    readonly evicts: boolean;
    readonly full: boolean;
  };
  readonly process: { readonly cpuSeconds: number; readonly residentBytes: number };
  readonly families: readonly Family[];
}
