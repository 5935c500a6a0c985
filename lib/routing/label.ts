import type { Counters } from "../base/counters.ts";
import type { DeadLetterBox } from "../base/dead-letter.ts";
import type { Log } from "../base/log.ts";
import { allReceipts, type Batch, bothReceipts, type Receipt } from "../event/batch.ts";
import { FilterChain, type Step } from "./filter-chain.ts";
import type { TagMatcher } from "./pattern.ts";

export const ROOT = "@ROOT";
export const ERROR = "@ERROR";
export const FLUENT_LOG = "@FLUENT_LOG";

/** How many times events may be handed to a label on their way before it counts as a loop. */
const MAX_HOPS = 20;
const MAX_CACHED_TAGS = 32_768;

/** Something that takes batches. */
export interface Target {
  /** Whether a batch with this tag may enter. Once one has been admitted, `emit` takes it whatever happens. */
  admits(tag: string): boolean;
  emit(batches: readonly Batch[]): Receipt;
}

export type Rule = { readonly matches: TagMatcher } & ({ readonly step: Step } | { readonly output: Target });

export interface RoutingServices {
  readonly log: Log;
  readonly counters: Counters;
  readonly deadLetters: DeadLetterBox;
}

/** The labels that the batches now in hand have passed through. Routing is synchronous, so one trail serves all. */
const trail: { readonly label: string; readonly tag: string }[] = [];

export function insideErrorLabel(): boolean {
  return trail.some(({ label }) => label === ERROR);
}

/** The filters and the output that some tags meet. Tags that meet the same ones share a route. */
export class Route implements Target {
  private readonly chain: FilterChain;
  private asking = false;

  constructor(
    readonly steps: readonly Step[],
    readonly output: Target | undefined,
    private readonly label: Label,
  ) {
    this.chain = new FilterChain(steps, (batches) => (output ? output.emit(batches) : label.unmatched(batches)));
  }

  admits(tag: string): boolean {
    // A loop comes back here, and adds nothing to the answer.
    if (this.asking) return true;
    this.asking = true;
    const admitted = this.chain.admits() && (this.output?.admits(tag) ?? true) && this.label.admits;
    this.asking = false;
    return admitted;
  }

  emit(batches: readonly Batch[]): Receipt {
    return this.chain.run(batches);
  }
}

/** A way into a label: at its top, or just after one of its filters. */
export class Entrance {
  private readonly routes = new Map<string, Route>();

  constructor(
    readonly label: Label,
    private readonly firstRule: number,
  ) {}

  routeFor(tag: string): Route {
    let route = this.routes.get(tag);
    if (!route) {
      route = this.label.resolve(tag, this.firstRule);
      if (this.routes.size >= MAX_CACHED_TAGS) this.routes.clear();
      this.routes.set(tag, route);
    }
    return route;
  }

  /** Events of one route keep their order. `used` hears of each route taken. */
  emit(batches: readonly Batch[], used?: (route: Route, tag: string) => void): Receipt {
    const first = batches[0];
    if (!first) return undefined;
    if (trail.length >= MAX_HOPS && this.firstRule === 0) return this.label.looping(batches);
    const groups = new Map<Route, Batch[]>();
    for (const batch of batches) {
      const route = this.routeFor(batch.tag);
      const group = groups.get(route);
      if (group) group.push(batch);
      else groups.set(route, [batch]);
    }
    const depth = trail.length;
    if (this.firstRule === 0 || depth === 0) trail.push({ label: this.label.name, tag: first.tag });
    try {
      return allReceipts(groups, ([route, group]) => {
        used?.(route, (group[0] as Batch).tag);
        return route.emit(group);
      });
    } finally {
      trail.length = depth;
    }
  }
}

/** One ordered list of filters and matches. */
export class Label {
  readonly rules: Rule[] = [];
  readonly top = new Entrance(this, 0);
  private readonly routesByRules = new Map<string, Route>();
  private madeDeadLetters = false;

  constructor(
    readonly name: string,
    private readonly services: RoutingServices,
  ) {}

  get admits(): boolean {
    return !this.madeDeadLetters || !this.services.deadLetters.full;
  }

  resolve(tag: string, firstRule: number): Route {
    const steps: Step[] = [];
    let output: Target | undefined;
    let key = "";
    for (let index = firstRule; index < this.rules.length && !output; index++) {
      const rule = this.rules[index] as Rule;
      if (!rule.matches(tag)) continue;
      if ("step" in rule) steps.push(rule.step);
      else output = rule.output;
      key += `${index},`;
    }
    const route = this.routesByRules.get(key) ?? new Route(steps, output, this);
    if (this.routesByRules.size >= MAX_CACHED_TAGS) this.routesByRules.clear();
    this.routesByRules.set(key, route);
    return route;
  }

  unmatched(batches: readonly Batch[]): Receipt {
    if (insideErrorLabel()) return this.bury(batches, `no <match> in ${this.name} takes the failed event`);
    for (const { tag, count } of batches) {
      // The router's own log is offered to the rules, but nobody has to want it.
      if (/^fluent\.(?:trace|debug|info|warn|error|fatal)$/.test(tag)) continue;
      this.services.counters.drop("no_match", count);
      this.services.log.warnRarely("no patterns matched", { tag, label: this.name });
    }
    return undefined;
  }

  looping(batches: readonly Batch[]): Receipt {
    const loop = [...new Set(trail.slice(MAX_HOPS / 2).map(({ label, tag }) => `${tag} in ${label}`))];
    const reason = `routing loop: ${[...loop, loop[0]].join(" -> ")}`;
    this.services.log.warnRarely("events go round in a loop, and become dead letters", { reason });
    return this.bury(batches, reason);
  }

  private bury(batches: readonly Batch[], reason: string): Receipt {
    const { deadLetters, counters } = this.services;
    const origin = { kind: "label", name: this.name, label: this.name } as const;
    let receipt: Receipt;
    this.madeDeadLetters = true;
    for (const batch of batches) {
      counters.deadLetters += batch.count;
      batch.forEach(({ tag, time, packed }) => {
        receipt = bothReceipts(
          receipt,
          deadLetters.add({ tag, time, origin, reason, content: { record: packed }, acknowledged: true }),
        );
      });
    }
    return receipt;
  }
}
