// Turns the events of a chunk into the lines of bulk requests.
import {
  BadInput,
  type Chunk,
  type Event,
  Field,
  toText,
  type ValueMap,
  type Writer,
  writeInteger,
} from "../../../lib/index.ts";
import { Additions } from "./additions.ts";
import { Bulk, Target } from "./bulk.ts";
import type { Cluster } from "./cluster.ts";
import { checkName, type Layout, type LayoutOf, textAt } from "./layout.ts";
import { nestedField, type SearchSettings } from "./params.ts";
import type { Timestamps } from "./timestamps.ts";

const NEWLINE = 0x0a;
const QUOTE = 0x22;
const COMMA = 0x2c;
const LONGEST_ID = 512;

function flatten(record: ValueMap, separator: string, prefix = "", flat: ValueMap = new Map()): ValueMap {
  for (const [key, value] of record) {
    if (value instanceof Map) flatten(value, separator, prefix + key + separator, flat);
    else flat.set(prefix + key, value);
  }
  return flat;
}

/** Removes the field, and gives its text. */
function take(event: Event, field: Field | undefined): string {
  const text = textAt(event, field);
  if (field && text) event.delete(field);
  return text;
}

/** The requests for one chunk. */
export class Items {
  private readonly bulksByCluster = new Map<Cluster, Map<string | undefined, Bulk>>();
  private readonly targets = new Map<Layout, Map<string, Target>>();
  private last: Target | undefined;
  private readonly indexKey: Field | undefined;
  private readonly typeKey: Field | undefined;
  private readonly additions: Additions;
  private readonly chunkId: string | undefined;

  constructor(
    private readonly chunk: Chunk,
    private readonly settings: SearchSettings,
    timestamps: Timestamps,
  ) {
    const { target_index_key, target_type_key, data_stream_name, metadata } = settings;
    this.indexKey = target_index_key && !data_stream_name ? nestedField(target_index_key) : undefined;
    this.typeKey = target_type_key ? nestedField(target_type_key) : undefined;
    this.additions = new Additions(settings, timestamps);
    this.chunkId = metadata?.include_chunk_id ? chunk.id : undefined;
  }

  get bulks(): Bulk[] {
    return [...this.bulksByCluster.values()]
      .flatMap((bulks) => [...bulks.values()])
      .filter(({ numbers }) => numbers.length > 0);
  }

  addAll(layoutOf: LayoutOf): void {
    const add = (event: Event, number: number) => this.add(event, number, layoutOf(event, number));
    for (const batch of this.chunk.batches()) {
      this.additions.begin(batch);
      this.chunk.forEachIn(batch, add);
    }
  }

  /** Throws, having written nothing, if the event cannot be sent. */
  private add(event: Event, number: number, layout: Layout): void {
    const { settings } = this;
    if (this.chunkId) event.set(settings.metadata?.chunk_id_key as string, this.chunkId);
    if (settings.flatten_hashes) event.replace(flatten(event.toMap(), settings.flatten_hashes_separator));
    const time = this.additions.addTimestamp(event, layout);
    const index = (this.indexKey && take(event, this.indexKey).toLowerCase()) || layout.indexAt(time);
    const type = take(event, this.typeKey);
    this.additions.addTag(event, layout);
    const id = this.idOf(event, layout);
    const target = this.targetOf(layout, (id && layout.homes.get(id)) || index, type);
    const { body, numbers } = target.bulk;
    this.writeAction(event, number, id, target, body);
    for (const field of settings.remove_keys) event.delete(field);
    if (layout.updates) this.writeUpdate(event, layout, body);
    else this.additions.writeJson(event, body);
    body.byte(NEWLINE);
    numbers.push(number);
  }

  /** Empty if the record has none of its own. */
  private idOf(event: Event, layout: Layout): string {
    const id = textAt(event, layout.id);
    if (!id && (layout.updates || (layout.operation === "create" && this.settings.emit_error_for_missing_id)))
      throw new BadInput(`write_operation ${layout.operation} needs an id, and the record has none under id_key`);
    // The server would refuse the whole request.
    if (id && Buffer.byteLength(id) > LONGEST_ID) throw new BadInput(`the id is over ${LONGEST_ID} bytes long`);
    return id;
  }

  private targetOf(layout: Layout, index: string, type: string): Target {
    const { last } = this;
    if (last?.layout === layout && last.index === index && last.type === type) return last;
    const targets = this.targets.get(layout) ?? new Map<string, Target>();
    const key = `${index.length} ${index}${type}`;
    const target = targets.get(key) ?? this.newTarget(layout, index, type);
    this.targets.set(layout, targets.set(key, target));
    this.last = target;
    return target;
  }

  private newTarget(layout: Layout, index: string, type: string): Target {
    const { settings, chunk } = this;
    const { cluster, names } = layout;
    if (!index) throw new BadInput("the index's name is empty");
    const inUrl = settings.include_index_in_url || settings.data_stream_name ? index : undefined;
    // Date math, as in <logs-{now/d}>, is the server's to read.
    if (inUrl && !/^<.*>$/.test(inUrl)) checkName(inUrl);
    const bulks = this.bulksByCluster.get(cluster) ?? new Map<string | undefined, Bulk>();
    const isFirst = this.bulksByCluster.size === 0;
    const bulk = bulks.get(inUrl) ?? new Bulk(cluster, inUrl, isFirst ? chunk.size * 1.9 : 0);
    this.bulksByCluster.set(cluster, bulks.set(inUrl, bulk));
    const shared = {
      _index: inUrl ? undefined : index,
      _type: bulk.typed ? (cluster.major < 6 && type) || names.type_name : undefined,
      pipeline: names.pipeline || undefined,
    };
    return new Target(bulk, layout, index, type, shared, chunk.eventId(0));
  }

  private writeAction(event: Event, number: number, id: string, target: Target, out: Writer): void {
    const { layout, bulk } = target;
    const generates = !id && this.settings.generate_id !== false;
    const { source, start, end } = generates ? target.openingWithId : target.opening;
    out.copy(source, start, end);
    if (generates) {
      writeInteger(number, out);
      out.byte(QUOTE);
      out.byte(COMMA);
    } else {
      writeKey("_id", id, out);
    }
    if (layout.routing) writeKey(bulk.typed ? "_routing" : "routing", textAt(event, layout.routing), out);
    if (bulk.typed) writeKey("_parent", textAt(event, layout.parent), out);
    if (out.bytes.view.getUint8(out.length - 1) === COMMA) out.length--;
    out.text("}}\n");
  }

  private writeUpdate(event: Event, { operation }: Layout, out: Writer): void {
    const { remove_keys_on_update, remove_keys_on_update_key: listKey, suppress_doc_wrap } = this.settings;
    const own = listKey ? event.get(listKey) : undefined;
    if (listKey) event.delete(listKey);
    const listed = own ? [own].flat().map((key) => Field.of(toText(key))) : remove_keys_on_update;
    const kept = listed.filter((field) => event.has(field));
    if (!suppress_doc_wrap) {
      out.text("{");
      if (operation === "upsert" && kept.length > 0) {
        out.text('"upsert":');
        event.writeJson(out);
        out.text(",");
      }
      out.text('"doc":');
    }
    for (const field of kept) event.delete(field);
    event.writeJson(out);
    if (!suppress_doc_wrap) out.text(operation === "upsert" && kept.length === 0 ? ',"doc_as_upsert":true}' : "}");
  }
}

/** Writes nothing for an empty value. */
function writeKey(name: string, value: string, out: Writer): void {
  if (value) out.text(`"${name}":${JSON.stringify(value)},`);
}
