import { BadInput, defineOutput, type Formatter, param } from "../../lib/index.ts";
import { COMPRESSED_SUFFIXES, NUMBER, pathTemplate } from "./file/names.ts";
import { FileStore } from "./file/store.ts";

/** `[time, record]` in MessagePack, as Fluentd's `fluent-cat` and `fluent-binlog-reader` read it. */
const ENTRIES: Pick<Formatter, "format"> = { format: (event, out) => event.writeEntry(out) };

function readBasename(name: string): string {
  if (name.includes("/")) throw new BadInput("it must not hold a slash");
  return name;
}

export default defineOutput({
  type: "secondary_file",
  summary: "In `<secondary>`, saves the chunks that the output gives up on as files.",
  params: {
    directory: param.name("The folder. It may hold placeholders."),
    basename: param
      .name("The start of each file's name. It may hold placeholders.")
      .map(readBasename)
      .default("dump.bin"),
    append: param.boolean("Adds each chunk to one file, in place of making a numbered file for each.").default(false),
    compress: param.choice("Compresses the files.", ["text", "gzip"]).default("text"),
    format: param
      .formatter("How each event is written. By default as the output would have, or else as a MessagePack entry.")
      .optional(),
  },
  buffer: {},
  open({ directory, basename, append, compress, format }, context) {
    if (!context.primary) throw new Error("secondary_file works only in <secondary>; elsewhere, use file");
    const path = `${directory}/${basename}${append ? "" : `.${NUMBER}`}${COMPRESSED_SUFFIXES[compress]}`;
    const formatter = format ?? context.primary.formatter ?? ENTRIES;
    const store = new FileStore(pathTemplate("directory", path, context), formatter, compress, context);
    return { start: () => store.start(), write: (chunk) => store.write(chunk), close: () => store.close() };
  },
});
