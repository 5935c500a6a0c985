// The public suffix list.
import { readFileSync } from "node:fs";
import { parse } from "tldts";
import { BadInput } from "../../../event/bad-input.ts";
import { arg, define, type Functions } from "../signature.ts";
import { OBJECT, objectOf } from "../value.ts";

/** How many labels at the end of a host name the list knows as a suffix: 0 if none. */
type SuffixList = (labels: readonly string[]) => number;

const builtIn: SuffixList = (labels) => {
  const found = parse(labels.join("."), { allowPrivateDomains: true, extractHostname: false, detectIp: false });
  return found.publicSuffix && (found.isIcann || found.isPrivate) ? found.publicSuffix.split(".").length : 0;
};

function readList(path: string): SuffixList {
  const text = readFileSync(path, "utf8");
  if (!text.includes("===BEGIN ")) throw new BadInput(`${path} is no public suffix list: it has no ===BEGIN line`);
  const rules = new Set(text.match(/^[^\s/]\S*/gm));
  return (labels) => {
    for (let count = labels.length; count > 0; count--) {
      const [first, ...rest] = labels.slice(-count);
      const isListed = (start?: string) => rules.has([start, ...rest].join("."));
      if (isListed(`!${first}`)) return count - 1;
      if (isListed(first) || isListed("*")) return count;
    }
    return 0;
  };
}

export default {
  parse_etld: define(
    [arg.text(), arg.count("plus_parts").default(0), arg.text("psl").map(readList).optional()],
    OBJECT,
    (host, more, list = builtIn) => {
      if (host === "") throw new BadInput("unable to determine the eTLD of an empty name");
      const labels = host.split(".");
      const known = list(labels);
      const ending = (extra: number) => labels.slice(-Math.max(1, known) - extra).join(".");
      return objectOf({ etld: ending(0), etld_plus: ending(Math.max(0, more)), known_suffix: known > 0 });
    },
  ),
} satisfies Functions;
