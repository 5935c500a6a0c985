// Templates: how they are written in a packet, and how they are remembered.
import { BadInput, type Context, type Journal } from "../../../lib/index.ts";
import { SCOPE } from "./dictionary.ts";

export type FieldSpec = readonly [enterprise: number, id: number, size: number];
export type Template = readonly FieldSpec[];

/** In place of a size: each record states its own. */
export const VARIABLE = 0xffff;
export const FIRST_TEMPLATE_ID = 256;
const MOST_FIELDS = 512;
const ENTERPRISE_BIT = 0x8000;
/** An unchanged template goes to the back of the queue for eviction, and so to the disk, no more often than this. */
const REQUEUE_MS = 60_000;

/** The templates in the body of a set, by id. */
export function* readTemplates(body: Buffer, version: number, options: boolean): Generator<[number, Template]> {
  let at = 0;
  const next = () => {
    if (at + 2 > body.length) throw new BadInput("a template is longer than its set");
    at += 2;
    return body.readUInt16BE(at - 2);
  };
  // What is too short for a template, or all zeros, is padding.
  while (body.length - at >= 4 && body.subarray(at).some((byte) => byte !== 0)) {
    const id = next();
    let count = next();
    // A withdrawal, which RFC 7011 says to ignore over UDP.
    if (count === 0 && version === 10) continue;
    let scopes = 0;
    if (options && version === 9) {
      scopes = count / 4;
      count = scopes + next() / 4;
    } else if (options) next();
    if (id < FIRST_TEMPLATE_ID) throw new BadInput(`a template has the reserved id ${id}`);
    if (count > MOST_FIELDS) throw new BadInput(`template ${id} has more than ${MOST_FIELDS} fields`);
    if (scopes % 1 || count % 1) throw new BadInput(`template ${id} ends within a field`);
    const template = Array.from({ length: count }, (_, index): FieldSpec => {
      const [field, size] = [next(), next()];
      if (version === 10 && field >= ENTERPRISE_BIT) return [next() * 0x10000 + next(), field - ENTERPRISE_BIT, size];
      return [index < scopes ? SCOPE : 0, field, size];
    }).filter(([, , size]) => size > 0);
    if (template.length === 0) throw new BadInput(`template ${id} describes an empty record`);
    yield [id, template];
  }
}

interface Remembered {
  readonly template: Template;
  heard: number;
  readonly queued: number;
}

const remembered = (template: Template): Remembered => ({ template, heard: Date.now(), queued: Date.now() });

/**
 * Each template is kept under its sender's port, for exporters that share an address, and under no port, for those that
 * send templates and data from different ones.
 */
export class TemplateStore {
  private readonly journal: Journal<Remembered>;

  constructor(
    private readonly settings: { readonly cache_ttl: number; readonly max_templates: number },
    private readonly context: Context,
  ) {
    this.journal = context.journal({
      name: "templates",
      optional: true,
      sync: false,
      save: ({ template }) => template,
      load: (saved) => remembered(saved as unknown as Template),
    });
  }

  get(key: string, port: number): Template | undefined {
    const found = this.journal.get(`${key} ${port}`) ?? this.journal.get(key);
    return found && Date.now() - found.heard <= this.settings.cache_ttl * 1000 ? found.template : undefined;
  }

  set(key: string, port: number, template: Template): void {
    this.put(`${key} ${port}`, template);
    this.put(key, template);
    for (const [oldest] of this.journal) {
      if (this.journal.count <= 2 * this.settings.max_templates) break;
      this.journal.delete(oldest);
      this.context.log.warnRarely("there are more templates than max_templates, so the stalest are forgotten");
    }
  }

  private put(key: string, template: Template): void {
    const known = this.journal.get(key);
    if (known && Date.now() - known.queued < REQUEUE_MS && String(known.template) === String(template)) {
      known.heard = Date.now();
      return;
    }
    this.journal.delete(key);
    this.journal.set(key, remembered(template));
  }
}
