// The packets of NetFlow v5, NetFlow v9 (RFC 3954) and IPFIX (RFC 7011).
import { BadInput, type Bytes, type Context } from "../../../lib/index.ts";
import type { Dictionary } from "./dictionary.ts";
import { type Envelope, Layout } from "./records.ts";
import { FIRST_TEMPLATE_ID, readTemplates, type Template, type TemplateStore } from "./templates.ts";

export interface DecoderSettings {
  readonly tag: string;
  readonly target: string;
  readonly source_address_key: string;
  readonly versions: readonly number[];
  readonly include_flowset_id: boolean;
}

const V5_HEADER = 24;
const V5_RECORD = 48;
/** The fixed record of v5, as v9's field ids and their sizes. Field 0 is padding. */
const V5_IDS = [8, 12, 15, 10, 14, 2, 1, 22, 21, 7, 11, 0, 6, 4, 5, 16, 17, 9, 13, 0];
const V5_SIZES = [4, 4, 4, 2, 2, 4, 4, 4, 4, 2, 2, 1, 1, 1, 1, 2, 2, 1, 1, 2];
const V5_TEMPLATE: Template = V5_IDS.map((id, index) => [0, id, V5_SIZES[index] as number]);
const SET_HEADER = 4;

function need({ buffer }: Bytes, size: number): void {
  if (buffer.length < size) throw new BadInput(`the packet has ${buffer.length} bytes, and should have ${size}`);
}

export class Decoder {
  private readonly layouts = new WeakMap<Template, Layout>();

  constructor(
    private readonly settings: DecoderSettings,
    private readonly dictionary: Dictionary,
    private readonly templates: TemplateStore,
    private readonly context: Context,
  ) {}

  /** Adds the packet's flows to the router's events. If it throws `BadInput`, it has remembered nothing. */
  decode(source: Bytes, address: string, port: number): void {
    need(source, 2);
    const version = source.view.getUint16(0);
    const { versions } = this.settings;
    if (!versions.includes(version)) throw new BadInput(`version ${version} is not among versions ${versions}`);
    const end = version === 5 ? this.decodeV5(source, address) : this.decodeSets(source, version, address, port);
    if (source.buffer.subarray(end).some((byte) => byte !== 0))
      this.drop("trailing_bytes", "bytes after the stated end of a packet are discarded", { exporter: address });
  }

  private drop(reason: string, message: string, details: Record<string, string | number>): void {
    this.context.counters.drop(reason, 1);
    this.context.log.warnRarely(message, details);
  }

  private layoutOf(template: Template, version: number): Layout {
    const layout = this.layouts.get(template) ?? new Layout(template, version, this.dictionary);
    this.layouts.set(template, layout);
    return layout;
  }

  private envelope(address: string, header: Envelope["header"]): Envelope {
    const { tag, target, source_address_key } = this.settings;
    return { tag, target, addressKey: source_address_key, address, header };
  }

  /** Returns where the packet ends, as does `decodeSets`. */
  private decodeV5(source: Bytes, address: string): number {
    need(source, V5_HEADER);
    const { view } = source;
    const count = view.getUint16(2);
    if (count < 1 || count > 30) throw new BadInput(`a v5 packet holds 1 to 30 flows, and this one claims ${count}`);
    const end = V5_HEADER + count * V5_RECORD;
    need(source, end);
    const nanoseconds = view.getUint32(12);
    const packet = {
      source,
      uptime: view.getUint32(4),
      seconds: view.getUint32(8) + Math.floor(nanoseconds / 1e9),
      microseconds: Math.floor((nanoseconds % 1e9) / 1000),
    };
    const envelope = this.envelope(address, {
      version: 5,
      flow_seq_num: view.getUint32(16),
      engine_type: view.getUint8(20),
      engine_id: view.getUint8(21),
      sampling_algorithm: view.getUint16(22) >> 14,
      sampling_interval: view.getUint16(22) & 0x3fff,
      flow_records: count,
    });
    this.layoutOf(V5_TEMPLATE, 5).decode(packet, V5_HEADER, end, envelope, this.context.router.events);
    return end;
  }

  private decodeSets(source: Bytes, version: number, address: string, port: number): number {
    const { view, buffer } = source;
    const isV9 = version === 9;
    let at = isV9 ? 20 : 16;
    need(source, at);
    const end = isV9 ? buffer.length : view.getUint16(2);
    need(source, end);
    if (end < at) throw new BadInput(`the packet claims ${end} bytes, less than its own header`);
    const packet = { source, uptime: view.getUint32(4), seconds: view.getUint32(isV9 ? 8 : 4), microseconds: 0 };
    const header: Envelope["header"] = isV9 ? { version, flow_seq_num: view.getUint32(12) } : { version };
    const exporter = `${address} ${version} ${view.getUint32(at - 4)}`;
    const templateSet = isV9 ? 0 : 2;
    const learned = new Map<number, Template>();
    const undecoded: number[] = [];
    // Some exporters fill the packet up with zeros.
    while (end - at >= SET_HEADER && view.getUint32(at) !== 0) {
      const id = view.getUint16(at);
      const start = at + SET_HEADER;
      at += view.getUint16(at + 2);
      if (at < start || at > end) throw new BadInput(`the length of set ${id} does not fit the packet`);
      if (id === templateSet || id === templateSet + 1) {
        for (const entry of readTemplates(buffer.subarray(start, at), version, id > templateSet)) learned.set(...entry);
      } else if (id < FIRST_TEMPLATE_ID) throw new BadInput(`a set has the reserved id ${id}`);
      else if (at > start) {
        const template = learned.get(id) ?? this.templates.get(`${exporter} ${id}`, port);
        const named = isV9 || this.settings.include_flowset_id;
        const envelope = this.envelope(address, named ? { ...header, flowset_id: id } : header);
        if (template) this.layoutOf(template, version).decode(packet, start, at, envelope, this.context.router.events);
        else undecoded.push(id);
      }
    }
    for (const [id, template] of learned) this.templates.set(`${exporter} ${id}`, port, template);
    for (const template of undecoded)
      this.drop("no_template", "flows are discarded until their template arrives", { exporter: address, template });
    return at;
  }
}
