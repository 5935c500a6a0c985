// From a field's number to its name and type.
import { BadInput, quoted } from "../../../lib/index.ts";
import { IANA, V9, V9_SCOPES } from "./standard-fields.ts";
import { IPFIX_TIMES, type Show, TYPES, uptimeIn } from "./values.ts";
import { CERT, VENDORS } from "./vendor-fields.ts";

type Type = keyof typeof TYPES | "skip";

interface Definition {
  readonly name: string;
  readonly type: Type;
}

type Table = Map<number, Definition>;

/** Stands for an enterprise number in a v9 scope field, which has none. */
export const SCOPE = -1;
/** RFC 5103: this enterprise's fields are IANA's, for the other direction of a flow. */
const REVERSE = 29305;
/** CERT marks the other direction with a bit of the id. */
const CERT_REVERSE = 0x4000;

function readTable(text: string): Table {
  const table: Table = new Map();
  let id = 0;
  let prefix = "";
  for (const word of text.trim().split(/\s+/)) {
    const [name, type = "unsigned"] = word.split(":");
    if (/^\d+$/.test(word)) id = Number(word);
    else if (word.endsWith("*")) prefix = word.slice(0, -1);
    else table.set(id++, { name: prefix + name, type: type as Type });
  }
  return table;
}

const reversed = (field: Definition | undefined) =>
  field && { ...field, name: `reverse${field.name.charAt(0).toUpperCase()}${field.name.slice(1)}` };

/** The types of Logstash's definition files. A bare number is a size in bytes. */
const WRITTEN_TYPES: [RegExp, Type][] = [
  [/^(uint)?\d+$/, "unsigned"],
  [/^int\d+$/, "signed"],
  [/^double$/, "float"],
  [/^ip[46]_addr$/, "ip"],
  [/^mac_addr$/, "mac"],
  [/^string$/, "text"],
  [/^octetarray$/, "hex"],
];

function readDefinition(id: number, written: unknown): Definition {
  const words = Array.isArray(written) && written.every((word) => typeof word === "string") ? written : [];
  const [writtenType = "", name] = words.map((word) => word.replace(/^:/, ""));
  const spelled = writtenType.toLowerCase();
  if (spelled === "skip") return { name: "", type: "skip" };
  if (!name) throw new BadInput(`field ${id} must be a list of a type and a name, such as [":uint32", ":my_field"]`);
  const type = WRITTEN_TYPES.find(([pattern]) => pattern.test(spelled))?.[1] ?? spelled;
  if (Object.hasOwn(TYPES, type)) return { name, type: type as Type };
  throw new BadInput(
    `field ${id} has the unknown type ${quoted(writtenType)}; try uint32, ip4_addr, ip6_addr, mac_addr, string or octetarray`,
  );
}

function numbered(written: unknown, what: string): [number, unknown][] {
  if (!written) return [];
  if (!(written instanceof Map)) throw new BadInput(`it must be a map whose keys are ${what} numbers`);
  return Array.from(written, ([key, value]) => {
    if (!/^\d+$/.test(key)) throw new BadInput(`${quoted(String(key))} stands where ${what} numbers belong`);
    return [Number(key), value];
  });
}

export class Dictionary {
  private readonly v9 = new Map([
    [0, readTable(`${IANA} ${V9}`)],
    [SCOPE, readTable(V9_SCOPES)],
  ]);
  private readonly ipfix = new Map([[0, IANA] as const, ...VENDORS].map(([pen, text]) => [pen, readTable(text)]));

  /** Takes `id: [type, name]`. */
  addV9(written: unknown): void {
    this.add(this.v9, 0, written);
  }

  /** Takes `enterprise: { id: [type, name] }`. */
  addIpfix(written: unknown): void {
    for (const [enterprise, fields] of numbered(written, "enterprise")) this.add(this.ipfix, enterprise, fields);
  }

  private add(tables: Map<number, Table>, enterprise: number, written: unknown): void {
    const table = tables.get(enterprise) ?? new Map();
    tables.set(enterprise, table);
    for (const [id, field] of numbered(written, "field")) table.set(id, readDefinition(id, field));
  }

  private find(version: number, enterprise: number, id: number): Definition | undefined {
    const found = (version === 10 ? this.ipfix : this.v9).get(enterprise)?.get(id);
    if (found) return found;
    if (enterprise === REVERSE) return reversed(this.find(version, 0, id));
    return enterprise === CERT && id >= CERT_REVERSE
      ? reversed(this.find(version, CERT, id - CERT_REVERSE))
      : undefined;
  }

  /** Undefined for a field that is left out. One that nobody has defined is named by its number. */
  describe(version: number, enterprise: number, id: number): { name: string; show: Show } | undefined {
    const unnamed = enterprise === SCOPE ? `scope_${id}` : enterprise ? `field_${enterprise}_${id}` : `field_${id}`;
    const { name, type } = this.find(version, enterprise, id) ?? { name: unnamed, type: "unsigned" };
    if (type === "skip") return undefined;
    if (version !== 10) return { name, show: name.endsWith("_switched") ? uptimeIn(version) : TYPES[type] };
    return { name, show: IPFIX_TIMES.get(/^flow(?:Start|End)(.+)/.exec(name)?.[1] ?? "") ?? TYPES[type] };
  }
}
