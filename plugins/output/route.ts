import { LRUCache } from "lru-cache";
import {
  allReceipts,
  type Batch,
  type Condition,
  type Context,
  defineOutput,
  type Emitter,
  type Output,
  param,
  type Settings,
  tagMatcher,
  vrlParam,
} from "../../lib/index.ts";

const prefixParams = {
  remove_tag_prefix: param.name("Parts to take off the front of the tag.").optional(),
  add_tag_prefix: param.name("Parts to put before the tag.").optional(),
};

const wayParams = { "@label": param.name("The label that it leads to.").optional(), ...prefixParams };

const params = {
  route: param
    .section("One way that events can take.", {
      pattern: param.custom("tag pattern", "The tags that take it.", tagMatcher).argument().default("**"),
      condition: vrlParam.condition("What must hold for an event to take it, whichever others it takes.").optional(),
      name: param.name("What to call it, for readers of the configuration.").optional(),
      copy: param.boolean("Without a condition: lets the events go on to the routes below as well.").default(false),
      ...wayParams,
    })
    .many(1),
  unmatched: param
    .section("The way for events that take no route. Without it they are dropped, and counted.", wayParams)
    .optional(),
  reroute_unmatched: param.boolean("If false, `<unmatched>` is not used.").default(true),
  ...prefixParams,
  match_cache_size: param.ignored("The cache has a fixed size."),
  tag_cache_size: param.ignored("The cache has a fixed size."),
};

function retag(tag: string, prefixes: Settings<typeof prefixParams>): string {
  const { remove_tag_prefix: removed, add_tag_prefix: added } = prefixes;
  const rest = removed && tag.startsWith(`${removed}.`) ? tag.slice(removed.length + 1) : tag;
  return added ? `${added}.${rest}` : rest;
}

interface Way {
  readonly router: Emitter;
  readonly tag: string;
  readonly condition?: Condition | undefined;
}

/** For a tag: the routes that its events may take, and what is left for those that take none. */
type WaysOf = (tag: string) => { readonly routes: Way[]; readonly otherwise: Way[] };

function wayFinder(settings: Settings<typeof params>, context: Context): WaysOf {
  const connect = <Stated extends Settings<typeof wayParams>>(way: Stated) => ({
    ...way,
    router: way["@label"] ? context.routerTo(way["@label"]) : context.router,
  });
  const routes = settings.route.map(connect);
  const otherwise = settings.unmatched && settings.reroute_unmatched ? [connect(settings.unmatched)] : [];
  const known = new LRUCache<string, ReturnType<WaysOf>>({
    max: 4096,
    memoMethod(original) {
      const tag = retag(original, settings);
      const tagged = (way: (typeof otherwise)[number]) => ({ ...way, tag: retag(tag, way) });
      const matching = routes.filter(({ pattern }) => pattern(tag));
      const last = matching.findIndex(({ copy, condition }) => !copy && !condition);
      return { routes: matching.slice(0, last + 1 || undefined).map(tagged), otherwise: otherwise.map(tagged) };
    },
  });
  return (tag) => known.memo(tag);
}

/** Without conditions, batches are handed on whole. */
function byTag(waysOf: WaysOf, { counters }: Context): Output {
  const taken = (tag: string) => {
    const { routes, otherwise } = waysOf(tag);
    return routes.length > 0 ? routes : otherwise;
  };
  return {
    admits: (tag) => taken(tag).every((way) => way.router.admits(way.tag)),
    emit(batches) {
      const sorted = new Map<Emitter, Batch[]>();
      for (const batch of batches) {
        const ways = taken(batch.tag);
        if (ways.length === 0) counters.drop("no_route", batch.count);
        for (const { router, tag } of ways) {
          if (!sorted.has(router)) sorted.set(router, []);
          sorted.get(router)?.push(batch.withTag(tag));
        }
      }
      return allReceipts(sorted, ([router, own]) => router.send(own));
    },
  };
}

function byContent(waysOf: WaysOf, bounded: boolean, { counters }: Context): Output {
  return {
    bounded,
    each(event) {
      const { routes, otherwise } = waysOf(event.tag);
      // All conditions come first, so that an event on which one fails takes no route at all.
      const taken = routes.filter(({ condition }) => condition?.test(event) ?? true);
      for (const { router, tag } of taken.length > 0 ? taken : otherwise) router.events.addEvent(event, tag);
      if (taken.length + otherwise.length === 0) counters.drop("no_route", 1);
    },
  };
}

export default defineOutput({
  type: "route",
  summary: "Hands events back, under other tags or to other labels, by their tag or by VRL conditions.",
  params,
  open(settings, context) {
    const waysOf = wayFinder(settings, context);
    const conditions = settings.route.flatMap(({ condition }) => condition ?? []);
    if (conditions.length === 0) return byTag(waysOf, context);
    return byContent(
      waysOf,
      conditions.every(({ bounded }) => bounded),
      context,
    );
  },
});
