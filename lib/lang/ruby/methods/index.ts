// The methods of each class, the most particular first.

import { WholeFloat } from "../../../event/value.ts";
import { Regex } from "../../regex/regex.ts";
import { toS } from "../convert.ts";
import { Address, Match, Range, Rational, type Ruby, RubyClass, RubyError, Sym, Time, Uri } from "../values.ts";
import { arrayBlockMethods, arrayMethods, hashBlockMethods, hashMethods } from "./containers.ts";
import { enumerableBlockMethods, enumerableMethods, rangeMethods } from "./enumerable.ts";
import { functions } from "./functions.ts";
import { numberBlockMethods, numberMethods } from "./number.ts";
import * as basic from "./object.ts";
import { rationalMethods } from "./rational.ts";
import { stringMethods } from "./string.ts";
import { stringSearchBlockMethods, stringSearchMethods } from "./string-search.ts";
import { Table } from "./table.ts";
import { timeFunctions, timeMethods } from "./time.ts";
import { uriFunctions, uriMethods } from "./uri.ts";

const comparable = (table: Table) => table.add(basic.comparableMethods);
const enumerable = (table: Table) => table.add(enumerableMethods, enumerableBlockMethods);

/** In the order of `tableIndex`. */
export const TABLES = [
  comparable(new Table().add(stringMethods).add(stringSearchMethods, stringSearchBlockMethods)),
  comparable(new Table().add(numberMethods, numberBlockMethods)),
  new Table().add(basic.nilMethods).add(basic.booleanMethods),
  new Table().add(basic.booleanMethods),
  enumerable(new Table().add(arrayMethods, arrayBlockMethods)),
  enumerable(new Table().add(hashMethods, hashBlockMethods)),
  comparable(new Table().add(timeMethods)),
  new Table().add(basic.regexMethods, basic.regexBlockMethods),
  new Table().add(basic.matchMethods),
  enumerable(new Table().add(rangeMethods)),
  new Table().add(basic.symbolMethods),
  new Table().add(basic.addressMethods),
  comparable(new Table().add(rationalMethods)),
  new Table().add(uriMethods),
  new Table().add(basic.classMethods),
  new Table().add(basic.errorMethods),
  new Table(),
].map((table) =>
  table
    .add(basic.objectMethods, basic.objectBlockMethods)
    .add({ "respond_to?(1)": (_, name) => table.names.includes(toS(name)) }),
);

const RARER_CLASSES = [Regex, Match, Range, Sym, Address, Rational, Uri, RubyClass, RubyError];

export function tableIndex(value: Ruby): number {
  if (typeof value === "string") return 0;
  if (typeof value === "number" || typeof value === "bigint") return 1;
  if (value === null) return 2;
  if (typeof value === "boolean") return 3;
  if (Array.isArray(value)) return 4;
  if (value instanceof Map) return 5;
  if (value instanceof Time) return 6;
  if (value instanceof WholeFloat) return 1;
  const index = RARER_CLASSES.findIndex((known) => value instanceof known);
  return index < 0 ? TABLES.length - 1 : 7 + index;
}

/** By their whole names, such as `format` and `File.join`. */
export const FUNCTIONS = new Table().add(functions).add(timeFunctions).add(uriFunctions);
