import { defineFilter, type Event, param, SettingError, type Settings, toText } from "../../lib/index.ts";

const ruleParams = {
  key: param.field("The field to look at. A missing one counts as empty text."),
  pattern: param.regex("What to look for in it."),
};

const groupParams = {
  regexp: param.section("Keeps only events that match.", ruleParams).many(),
  exclude: param.section("Drops events that match.", ruleParams).many(),
};

type Rule = Settings<typeof ruleParams>;

/** Rules that hold together if `all` of them match, or else if any does. An event is kept if that equals `keep`. */
interface Condition {
  readonly rules: readonly Rule[];
  readonly all: boolean;
  readonly keep: boolean;
}

function conditionOf(name: "and" | "or", { regexp, exclude }: Settings<typeof groupParams>): Condition[] {
  if (regexp.length > 0 && exclude.length > 0)
    throw new SettingError(name, `<${name}> cannot mix <regexp> and <exclude>`, `give each kind its own <${name}>`);
  const rules = [...regexp, ...exclude];
  return rules.length === 0 ? [] : [{ rules, all: name === "and", keep: regexp.length > 0 }];
}

function holds({ rules, all }: Condition, event: Event): boolean {
  for (const { key, pattern } of rules) if (pattern.test(toText(event.get(key))) !== all) return !all;
  return all;
}

export default defineFilter({
  type: "grep",
  summary: "Keeps or drops events by matching their fields against regular expressions.",
  params: {
    ...groupParams,
    and: param.section("Rules of one kind that must all match.", groupParams).many(),
    or: param.section("Rules of one kind of which one must match.", groupParams).many(),
  },
  open({ regexp, exclude, and, or }) {
    const conditions = [
      ...conditionOf("and", { regexp, exclude: [] }),
      ...conditionOf("or", { regexp: [], exclude }),
      ...and.flatMap((group) => conditionOf("and", group)),
      ...or.flatMap((group) => conditionOf("or", group)),
    ];
    return {
      bounded: conditions.every(({ rules }) => rules.every(({ pattern }) => pattern.bounded)),
      filter(event) {
        for (const condition of conditions) if (holds(condition, event) !== condition.keep) return false;
        return true;
      },
    };
  },
});
