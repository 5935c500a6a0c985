import { LRUCache } from "lru-cache";
import {
  type Context,
  defineFilter,
  type Event,
  Field,
  type Filter,
  HeldEvents,
  HeldGroups,
  keyOf,
  type Regex,
  SettingError,
  toText,
} from "../../../lib/index.ts";
import { urlOf } from "./api.ts";
import { Cluster, Source } from "./cluster.ts";
import type { Names } from "./metadata.ts";
import { type MetadataSettings, params } from "./params.ts";

const NAMING_FIELDS = [
  Field.of("docker", "container_id"),
  ...["namespace_name", "pod_name", "container_name"].map((name) => Field.of("kubernetes", name)),
];

function namesInRecord(event: Event): Names {
  const [containerId, namespace = "", pod = "", container = ""] = NAMING_FIELDS.map((field) =>
    toText(event.get(field)),
  );
  return { namespace, pod, container, containerId, podId: undefined };
}

function namesInTag(tag: string, regex: Regex): Names | undefined {
  const match = regex.exec(tag);
  if (!match) return undefined;
  const part = (wanted: string) =>
    regex.groups.map(({ name, index }) => name === wanted && match[index]).find(Boolean) || undefined;
  return {
    namespace: part("namespace") ?? "",
    pod: part("pod_name") ?? "",
    container: part("container_name") ?? "",
    containerId: part("docker_id"),
    podId: part("pod_uuid"),
  };
}

/** Makes the function that tells an event's container. `onNew` hears of each that is not remembered. */
function sourceFinder(settings: MetadataSettings, onNew?: (source: Source) => void) {
  const sources = new LRUCache<string, Source | false>({ max: settings.cache_size * 4 });
  return (event: Event): Source | false => {
    const named = settings.lookup_from_k8s_field && NAMING_FIELDS.every((field) => event.has(field));
    const key = named ? keyOf(event, NAMING_FIELDS, event.tag) : event.tag;
    let source = sources.get(key);
    if (source !== undefined) return source;
    const names = named ? namesInRecord(event) : namesInTag(event.tag, settings.tag_to_kubernetes_name_regexp);
    source = names ? new Source(key, names, settings) : false;
    sources.set(key, source);
    if (source) onNew?.(source);
    return source;
  };
}

function fromNamesAlone(settings: MetadataSettings): Filter {
  const sourceOf = sourceFinder(settings);
  return {
    filter(event) {
      const source = sourceOf(event);
      if (source) event.merge(source.record);
    },
  };
}

/** A filter cannot wait, so a new container's events are held, in order and on disk, until the API has answered. */
function fromCluster(cluster: Cluster, settings: MetadataSettings, context: Context): Filter {
  const { router } = context;
  const awaited = new Set<string>();
  const sourceOf = sourceFinder(settings, (source) => {
    const answers = cluster.meet(source);
    if (!answers || !cluster.api.answering) return;
    awaited.add(source.key);
    answers.then(() => {
      awaited.delete(source.key);
      waiting.end(source.key);
      router.submit();
    });
  });

  function enrich(event: Event, source: Source | false): void {
    if (!source) return;
    cluster.update(source);
    event.merge(source.record);
  }

  const { max_held_size: limit, lookup_wait: life } = settings;
  const waiting = new HeldGroups<HeldEvents>(
    context,
    { maxHeldSize: limit, maxGroupSize: limit, life },
    {
      add: (held = new HeldEvents(), event) => held.add(event),
      end(held, tag, ending) {
        const source = sourceOf(held.oldest(tag));
        if (source) awaited.delete(source.key);
        if (ending === "timeout") cluster.api.answering = false;
        held.emit(tag, router.events, (event) => enrich(event, source));
      },
      save: (held) => held.save(),
      load: HeldEvents.load,
    },
  );

  return {
    async start() {
      await cluster.start();
      waiting.start();
      // What a crash left waits for its answers anew.
      for (const { key, state, tag } of [...waiting]) {
        sourceOf(state.oldest(tag));
        if (!awaited.has(key)) waiting.end(key);
      }
      router.submit();
    },
    flush: waiting.flush,
    close: () => cluster.api.close(),
    filter(event) {
      const source = sourceOf(event);
      const waits = source && awaited.has(source.key);
      if (waits) waiting.add(source.key, event);
      else enrich(event, source);
      return !waits;
    },
  };
}

export default defineFilter({
  type: "kubernetes_metadata",
  summary: "Adds to a container's events what the Kubernetes API knows of its pod and namespace.",
  params,
  open(settings, context) {
    const captured = settings.tag_to_kubernetes_name_regexp.groups.map(({ name }) => name);
    const lacking = ["namespace", "pod_name", "container_name"].find((name) => !captured.includes(name));
    if (lacking)
      throw new SettingError("tag_to_kubernetes_name_regexp", `the expression needs a group (?<${lacking}>)`);
    const url = urlOf(settings);
    return url ? fromCluster(new Cluster(url, settings, context), settings, context) : fromNamesAlone(settings);
  },
});
