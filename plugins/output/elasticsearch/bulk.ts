// One request to the bulk API, and what its answer says of each event.
import {
  type Chunk,
  type HttpResponse,
  httpFailure,
  isSuccess,
  type Span,
  spanOf,
  Writer,
} from "../../../lib/index.ts";
import type { Cluster } from "./cluster.ts";
import type { Layout } from "./layout.ts";

/** Leaves out the 200 or so bytes that the server would say of each document it has stored. */
const BRIEF_ANSWER = "filter_path=errors,items.*.status,items.*.error";

interface Cause {
  readonly type?: string;
  readonly reason?: string;
  readonly caused_by?: Cause;
}

interface Outcome {
  readonly status?: number;
  readonly error?: Cause | string;
}

function describe(cause: Cause | string | undefined): string {
  if (typeof cause !== "object" || cause === null) return cause ?? "";
  return `${cause.type}: ${cause.reason}${cause.caused_by ? `; caused by ${describe(cause.caused_by)}` : ""}`;
}

export class Bulk {
  readonly body: Writer;
  /** The number of each item's event, in order. */
  readonly numbers: number[] = [];
  /** Each must be set up before the request is sent. */
  readonly targets: Target[] = [];
  /** Whether the items were written for a server that needs types. */
  readonly typed: boolean;
  /** How many `create` items found their id taken, by an earlier try or by another event. */
  duplicates = 0;

  constructor(
    readonly cluster: Cluster,
    /** Set if the URL names the index. */
    private readonly index: string | undefined,
    expectedSize: number,
  ) {
    this.body = new Writer(expectedSize);
    this.typed = cluster.major < 7;
  }

  get path(): string {
    return `${this.index === undefined ? "" : `/${encodeURIComponent(this.index)}`}/_bulk?${BRIEF_ANSWER}`;
  }

  /** Tells the chunk which events to try again, and which are refused. Throws if the whole request has failed. */
  settle(response: HttpResponse, chunk: Chunk): void {
    if (!isSuccess(response)) throw httpFailure(response);
    // The server sums up its items ahead of them.
    if (/^[^[]*"errors"\s*:\s*false/.test(response.body.toString("latin1", 0, 200))) return;
    this.itemsOf(response).forEach((item, at) => {
      const [[action, { status = 500, error } = {}] = []] = Object.entries(item);
      const isDuplicate = status === 409 && action === "create";
      if (isDuplicate) this.duplicates++;
      if (status < 300 || isDuplicate) return;
      const reason = `the server answered ${status} ${describe(error)}`.slice(0, 2000);
      // An update conflicts only while another is changing the same document.
      const passing = status === 429 || status >= 500 || (status === 409 && action === "update");
      chunk[passing ? "retry" : "refuse"](this.numbers[at] as number, reason);
    });
  }

  private itemsOf(response: HttpResponse): Record<string, Outcome>[] {
    try {
      const { errors, items } = JSON.parse(response.body.toString());
      if (errors === false) return [];
      if (items.length === this.numbers.length) return items;
    } catch {
      // Reported below, with what the server did say.
    }
    throw new Error(`the answer does not list the ${this.numbers.length} items: ${httpFailure(response).message}`);
  }
}

/** The events of a request that share an index, and so the start of their action line. */
export class Target {
  /** `{"index":{"_index":"logs",`, which every item's own keys follow. */
  readonly opening: Span;
  /** The same, going on into a generated id up to its last digits. */
  readonly openingWithId: Span;

  constructor(
    readonly bulk: Bulk,
    readonly layout: Layout,
    readonly index: string,
    readonly type: string,
    shared: Readonly<Record<string, string | undefined>>,
    idPrefix: string,
  ) {
    const action = layout.updates ? "update" : layout.operation;
    const keys = JSON.stringify(shared).slice(1, -1);
    const opening = `{"${action}":{${keys && `${keys},`}`;
    this.opening = spanOf(opening);
    this.openingWithId = spanOf(`${opening}"_id":"${idPrefix}`);
    bulk.targets.push(this);
  }
}
