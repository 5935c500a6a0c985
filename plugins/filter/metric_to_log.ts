import {
  defineFilter,
  freeForm,
  loadMetrics,
  param,
  readTime,
  singleValue,
  TimeReader,
  type Value,
} from "../../lib/index.ts";

const TAG_FORMS = {
  single: singleValue,
  full: (tag: Value) => (Array.isArray(tag) ? tag : [tag]),
  auto: (tag: Value) => (Array.isArray(tag) && tag.length === 1 ? (tag[0] as Value) : tag),
};

export default defineFilter({
  type: "metric_to_log",
  summary: "Readies metrics for a store of logs, with a `timestamp` and a `host`. Other events pass.",
  params: {
    host_tag: param.name("The tag that becomes the field `host`.").default("host"),
    metric_tag_values: param
      .choice("A tag is its last value, always an array, or an array only if it has several.", [
        "single",
        "full",
        "auto",
      ])
      .default("single"),
    timezone: param.zone("The zone of a `timestamp` that states none. By default, the local one.").optional(),
  },
  async open({ host_tag, metric_tag_values, timezone }) {
    const { Timestamp } = await loadMetrics();
    const reform = TAG_FORMS[metric_tag_values];
    const times = timezone && new TimeReader([freeForm(timezone)], "a date and a time");
    return {
      bounded: true,
      filter(event) {
        const kind = event.get("kind");
        if (!event.has("name") || (kind !== "absolute" && kind !== "incremental")) return;
        const stated = event.get("timestamp") ?? undefined;
        if (stated !== undefined)
          event.time = times && typeof stated === "string" ? times.readValue(stated) : readTime(stated);
        event.set("timestamp", Timestamp.of(event.time).toString());
        const tags = event.get("tags");
        if (!(tags instanceof Map)) return;
        for (const [name, tag] of tags) tags.set(name, reform(tag));
        if (tags.has(host_tag)) event.set("host", tags.get(host_tag));
        tags.delete(host_tag);
        if (tags.size > 0) event.set("tags", tags);
        else event.delete("tags");
      },
    };
  },
});
