import { BadInput, defineParser, hostOf, messageOf, param, parserParams, SettingError } from "../../lib/index.ts";

const patternParams = {
  format: param
    .name("A parser's type, or a regular expression. That parser's settings stand beside it.")
    .alias("@type"),
  format_name: param.string("What `format_key` calls it. By default its format and place, as in `json#0`.").optional(),
};

const patternSections = param
  .customSection("A parser to try.", patternParams, async (reader) => {
    const { format, format_name } = await reader.read(patternParams);
    if (format === undefined) return undefined;
    const section = reader.section.withDefaults({});
    const type = section.settings.get("format");
    if (type) section.settings.set("@type", type);
    const parser = await hostOf(reader).openHelper("parser", reader.nested(section, Object.keys(patternParams)));
    return { format, format_name, parser };
  })
  .many();

export default defineParser({
  type: "multi_format",
  summary: "Tries several parsers in order, and takes the first that can read the text.",
  params: {
    pattern: patternSections,
    format: patternSections,
    format_key: param.name("The key for the name of the pattern that read the text.").optional(),
    timeout: parserParams().timeout,
  },
  open({ pattern, format, format_key, timeout }) {
    const choices = [...pattern, ...format].flatMap((choice, index) =>
      choice ? { parser: choice.parser, name: choice.format_name ?? `${choice.format}#${index}` } : [],
    );
    if (choices.length === 0) throw new SettingError("pattern", "multi_format needs a <pattern> section");
    const parsers = choices.map(({ parser }) => parser);
    return {
      bounded: parsers.every((parser) => parser.bounded),
      keepsBlankLines: parsers.some((parser) => parser.keepsBlankLines && !parser.multiline),
      keepsTime: parsers.some((parser) => parser.keepsTime),
      timeout: timeout ?? parsers.find((parser) => parser.timeout)?.timeout,
      parse(text, events, tag, time) {
        const mark = events.mark();
        const failures: string[] = [];
        for (const { parser, name } of choices) {
          try {
            parser.parse(text, events, tag, time);
            if (events.count === mark.count) throw new BadInput("the text holds no record");
          } catch (error) {
            events.rewind(mark);
            failures.push(messageOf(error));
            continue;
          }
          if (format_key) events.edit(mark, (event) => event.set(format_key, name));
          return;
        }
        throw new BadInput(`no pattern can read the text: ${failures.join("; ")}`);
      },
    };
  },
});
