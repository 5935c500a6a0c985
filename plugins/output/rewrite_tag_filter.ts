import { exec } from "node:child_process";
import { hostname } from "node:os";
import { promisify } from "node:util";
import { checkTag, defineOutput, param, SettingError, toText } from "../../lib/index.ts";

/** Makes one piece of the new tag, from the old one and the rule's captures. */
type Piece = (tag: string, captures: RegExpExecArray | null) => string;

const PLACEHOLDER = /(\$\d+|\$\{[a-z_]+(?:\[[\d.]+\])?\}|__TAG_PARTS\[[\d.]+\]__|__[A-Z_]+?__)/;

const capitalize = (text: string) => text.toLowerCase().replace(/^./u, (first) => first.toUpperCase());

export default defineOutput({
  type: "rewrite_tag_filter",
  summary: "Hands each event back with the tag of the first rule that matches its content.",
  params: {
    rule: param
      .section("Events that no rule changes the tag or label of are dropped, and counted.", {
        key: param.field("The field to look at."),
        pattern: param.regex(
          "What to look for in it. An empty or missing field never matches, unless `invert` is set.",
        ),
        tag: param.name("The new tag. It may hold `$1`, `${tag}`, `${tag_parts[0]}` and `${hostname}`."),
        label: param.string("The label to send the event to.").optional(),
        invert: param.boolean("Applies the rule where the pattern does not match.").default(false),
      })
      .many(1),
    capitalize_regex_backreference: param.boolean("Writes `$1` and the like with one capital.").default(false),
    remove_tag_prefix: param.string("What to take off the front of the tag that placeholders see.").optional(),
    remove_tag_regexp: param.regex("Matches what to take out of the tag that placeholders see.").optional(),
    hostname_command: param.name("A shell command that prints the value of `${hostname}`.").default("hostname"),
    emit_mode: param.ignored("Events always travel in batches, and keep their order."),
  },
  open(settings, context) {
    const { remove_tag_prefix: prefix, remove_tag_regexp: removed, hostname_command } = settings;
    if (prefix !== undefined && removed)
      throw new SettingError("remove_tag_regexp", "remove_tag_prefix and remove_tag_regexp cannot both be set");
    let host = hostname();

    function shorten(tag: string): string {
      if (removed) return tag.replace(removed.native, "");
      if (prefix === undefined || !tag.startsWith(prefix)) return tag;
      return tag.slice(prefix.length + (tag[prefix.length] === "." ? 1 : 0));
    }

    function pieceOf(placeholder: string, groups: readonly { index: number }[]): Piece {
      if (/^\$\d/.test(placeholder)) {
        const index = groups[Number(placeholder.slice(1)) - 1]?.index ?? -1;
        const write = settings.capitalize_regex_backreference ? capitalize : String;
        return (_, captures) => (captures ? write(captures[index] ?? "") : placeholder);
      }
      const [name, part] = placeholder.toLowerCase().match(/[a-z]+(?:_[a-z]+)*|[\d.]+/g) ?? [];
      if (part?.includes(".")) throw new SettingError("tag", `${placeholder} cannot be a range`, "name each part");
      if (name === "tag_parts") return (tag) => shorten(tag).split(".")[Number(part)] ?? "";
      if (name === "tag") return shorten;
      if (name === "hostname") return () => host;
      context.log.warn("a rule's tag holds an unknown placeholder, which is left empty", { placeholder });
      return () => "";
    }

    const rules = settings.rule.map((rule) => ({
      ...rule,
      events: (rule.label ? context.routerTo(rule.label) : context.router).events,
      pieces: rule.tag
        .split(PLACEHOLDER)
        .map((text, index): Piece => (index % 2 === 1 ? pieceOf(text, rule.pattern.groups) : () => text)),
    }));
    const tests = rules.map(({ key, pattern, invert }) => [key.name, pattern.source, pattern.flags, invert].join("\n"));
    if (new Set(tests).size < tests.length)
      throw new SettingError("rule", "two rules have the same key and pattern, so the second would never apply");

    return {
      bounded: rules.every(({ pattern }) => pattern.bounded) && (removed?.bounded ?? true),
      async start() {
        if (hostname_command !== "hostname") host = (await promisify(exec)(hostname_command)).stdout.trimEnd();
      },
      each(event) {
        for (const { key, pattern, invert, label, pieces, events } of rules) {
          const text = toText(event.get(key));
          const captures = text !== "" || invert ? pattern.exec(text) : null;
          if ((captures === null) !== invert) continue;
          let tag = "";
          for (const piece of pieces) tag += piece(event.tag, captures);
          if (tag === event.tag && !label) break;
          events.addEvent(event, checkTag(tag));
          return;
        }
        context.counters.drop("tag_not_rewritten", 1);
      },
    };
  },
});
