// Log records and spans, with the fields that Vector gives them.
import { type Otlp, type Packable, pack } from "../../../lib/index.ts";
import { Fields, hexOf, mapOf, type Sink, timeOf, timeText, valueOfAny } from "./values.ts";

/** Packed once, as many records repeat it. */
const shared = (fields: ReadonlyMap<string, Packable>) => (fields.size > 0 ? pack.prepack(fields) : undefined);

const resourceOf = (resource: Otlp.Attributed | null) => resource && shared(mapOf(resource.attributes));

const scopeOf = (scope: Otlp.Scope | null) =>
  scope &&
  shared(
    new Fields()
      .setIfAny("name", scope.name)
      .setIfAny("version", scope.version)
      .setIfAny("attributes", mapOf(scope.attributes))
      .setIfAny("dropped_attributes_count", scope.droppedAttributesCount),
  );

function addScopes<Group extends { readonly scope: Otlp.Scope | null }, Item>(
  resource: Otlp.Attributed | null,
  groups: readonly Group[],
  itemsOf: (group: Group) => readonly Item[],
  add: (item: Item, resources: Packable, scope: Packable, sink: Sink) => void,
  sink: Sink,
): void {
  const resources = resourceOf(resource);
  for (const group of groups) {
    const scope = scopeOf(group.scope);
    for (const item of itemsOf(group)) add(item, resources, scope, sink);
  }
}

function addLog(log: Otlp.LogRecord, resources: Packable, scope: Packable, sink: Sink): void {
  const observed = timeOf(log.observedTimeUnixNano) ?? sink.now;
  const time = timeOf(log.timeUnixNano) ?? observed;
  const message = valueOfAny(log.body);
  const record = new Fields();
  if (message !== null) record.set("message", message);
  record
    .setIfAny("severity_text", log.severityText)
    .setIfAny("severity_number", log.severityNumber)
    .setIfAny("event_name", log.eventName)
    .setIfAny("attributes", mapOf(log.attributes))
    .setIfAny("resources", resources)
    .setIfAny("scope", scope)
    .setIfAny("trace_id", hexOf(log.traceId))
    .setIfAny("span_id", hexOf(log.spanId))
    .setIfAny("flags", log.flags)
    .set("dropped_attributes_count", log.droppedAttributesCount)
    .set("observed_timestamp", timeText(observed))
    .set("timestamp", timeText(time))
    .set("source_type", "opentelemetry");
  sink.add(time, record);
}

export function addLogs({ resourceLogs }: Otlp.Messages["LogsRequest"], sink: Sink): void {
  for (const { resource, scopeLogs } of resourceLogs)
    addScopes(resource, scopeLogs, (logs) => logs.logRecords, addLog, sink);
}

const attributesOf = (of: Otlp.Attributed) => ({
  attributes: mapOf(of.attributes),
  dropped_attributes_count: of.droppedAttributesCount,
});

const idsOf = (of: Otlp.Link) => ({
  trace_id: hexOf(of.traceId),
  span_id: hexOf(of.spanId),
  trace_state: of.traceState,
});

function addSpan(span: Otlp.Span, resources: Packable, scope: Packable, sink: Sink): void {
  const start = timeOf(span.startTimeUnixNano);
  const events = span.events.map((event) => ({
    name: event.name,
    time_unix_nano: timeText(timeOf(event.timeUnixNano)),
    ...attributesOf(event),
  }));
  const links = span.links.map((link) => ({ ...idsOf(link), ...attributesOf(link) }));
  const record = new Fields(Object.entries(idsOf(span)))
    .set("parent_span_id", hexOf(span.parentSpanId))
    .set("name", span.name)
    .set("kind", span.kind)
    .set("start_time_unix_nano", timeText(start))
    .set("end_time_unix_nano", timeText(timeOf(span.endTimeUnixNano)))
    .setIfAny("attributes", mapOf(span.attributes))
    .set("dropped_attributes_count", span.droppedAttributesCount)
    .setIfAny("events", events)
    .set("dropped_events_count", span.droppedEventsCount)
    .setIfAny("links", links)
    .set("dropped_links_count", span.droppedLinksCount)
    .set("status", span.status && { message: span.status.message, code: span.status.code })
    .setIfAny("resources", resources)
    .setIfAny("scope", scope)
    .set("ingest_timestamp", timeText(sink.now));
  sink.add(start ?? sink.now, record);
}

export function addSpans({ resourceSpans }: Otlp.Messages["SpansRequest"], sink: Sink): void {
  for (const { resource, scopeSpans } of resourceSpans)
    addScopes(resource, scopeSpans, ({ spans }) => spans, addSpan, sink);
}
