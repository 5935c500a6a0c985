import { LRUCache } from "lru-cache";
import { allReceipts, type Batch, defineOutput, type Emitter, param, tagMatcher } from "../../lib/index.ts";

const prefixParams = {
  remove_tag_prefix: param.name("Parts to take off the front of the tag.").optional(),
  add_tag_prefix: param.name("Parts to put before the tag.").optional(),
};

function retag(tag: string, prefixes: { remove_tag_prefix?: string; add_tag_prefix?: string }): string {
  const { remove_tag_prefix: removed, add_tag_prefix: added } = prefixes;
  const rest = removed && tag.startsWith(`${removed}.`) ? tag.slice(removed.length + 1) : tag;
  return added ? `${added}.${rest}` : rest;
}

interface Way {
  readonly router: Emitter;
  readonly tag: string;
}

export default defineOutput({
  type: "route",
  summary: "Hands events back, under other tags or to other labels, by their tag.",
  params: {
    route: param
      .section("One way that events can take.", {
        pattern: param.custom("tag pattern", "The tags that take it.", tagMatcher).argument().default("**"),
        "@label": param.name("The label that it leads to.").optional(),
        copy: param.boolean("Lets the events go on to the routes below as well.").default(false),
        ...prefixParams,
      })
      .many(1),
    ...prefixParams,
    match_cache_size: param.ignored("The cache sizes itself."),
    tag_cache_size: param.ignored("The cache sizes itself."),
  },
  open(settings, context) {
    const routes = settings.route.map((route) => ({
      ...route,
      router: route["@label"] ? context.routerTo(route["@label"]) : context.router,
    }));
    const ways = new LRUCache<string, Way[]>({
      max: 4096,
      memoMethod(original) {
        const tag = retag(original, settings);
        const matching = routes.filter(({ pattern }) => pattern(tag));
        const taken = matching.slice(0, matching.findIndex(({ copy }) => !copy) + 1 || undefined);
        return taken.map((route) => ({ router: route.router, tag: retag(tag, route) }));
      },
    });
    return {
      admits: (tag) => ways.memo(tag).every((way) => way.router.admits(way.tag)),
      emit(batches) {
        const sorted = new Map<Emitter, Batch[]>(routes.map(({ router }) => [router, []]));
        for (const batch of batches) {
          const taken = ways.memo(batch.tag);
          if (taken.length === 0) context.counters.drop("no_route", batch.count);
          for (const { router, tag } of taken) sorted.get(router)?.push(batch.withTag(tag));
        }
        return allReceipts(sorted, ([router, own]) => router.send(own));
      },
    };
  },
});
