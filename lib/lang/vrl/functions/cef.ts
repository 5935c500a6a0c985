// ArcSight's Common Event Format.
import { BadInput } from "../../../event/bad-input.ts";
import { arg, define, type Functions } from "../signature.ts";
import { OBJECT, type ValueMap } from "../value.ts";

const HEADERS = [
  "cefVersion",
  "deviceVendor",
  "deviceProduct",
  "deviceVersion",
  "deviceEventClassId",
  "name",
  "severity",
];
const HEADER = /((?:[^\\|]|\\[\\|])*)\|/gy;
/** The extension is cut here: a value may hold spaces, and runs up to the next key. */
const KEY = /(?<![ |])[ |]+([^ =\\]+)=/;
const CUSTOM_FIELD =
  /^(?:c6a[1-4]|cfp[1-4]|cn[1-3]|cs[1-6]|deviceCustomDate[12]|flexDate1|flexString[12])(?=(?:Label)?$)/;

const unquoted = (text: string) => text.replace(/^"(.*)"$/s, "$1");

function readExtension(text: string, strict: boolean): Map<string, string> {
  const [before = "", ...pieces] = ` ${text.trimEnd()}`.split(KEY);
  const fields = new Map<string, string>();
  for (let index = 0; index < pieces.length; index += 2) {
    const value = (pieces[index + 1] as string).replace(/\\([=\\nr])|=/g, (_, escaped?: string) => {
      if (!escaped && strict)
        throw new BadInput(`the value of ${pieces[index]} has a bare =, which strict: false allows`);
      return escaped === "n" || escaped === "r" ? "\n" : (escaped ?? "=");
    });
    fields.set(pieces[index] as string, unquoted(value));
  }
  if (strict && before.trim()) throw new BadInput("Could not parse whole line successfully");
  return fields;
}

/** `cs1Label=Rule cs1=42` becomes `Rule=42`. */
function translated(fields: ReadonlyMap<string, string>): ValueMap {
  return new Map(
    Array.from(fields, ([key, value]) => {
      const custom = CUSTOM_FIELD.exec(key)?.[0];
      if (!custom) return [key, value];
      const label = fields.get(`${custom}Label`);
      if (label === undefined) throw new BadInput("Custom field with missing label or value");
      return [label, fields.get(custom) ?? null];
    }),
  );
}

function parseCef(line: string, translate: boolean, strict: boolean): ValueMap {
  const headers: [string, string][] = [];
  const text = /CEF:(.*)/s.exec(line)?.[1] ?? "";
  let end = 0;
  for (const [whole, value = ""] of text.matchAll(HEADER)) {
    headers.push([HEADERS[headers.length] as string, unquoted(value.replace(/\\(.)/g, "$1").trim())]);
    end += whole.length;
    if (headers.length < HEADERS.length) continue;
    const fields = new Map([...headers, ...readExtension(text.slice(end), strict), ...headers]);
    return translate ? translated(fields) : fields;
  }
  throw new BadInput("a CEF message needs CEF: and seven headers, each ended by |");
}

export default {
  parse_cef: define(
    [arg.text(), arg.flag("translate_custom_fields", false), arg.flag("strict", true)],
    OBJECT,
    parseCef,
  ),
} satisfies Functions;
