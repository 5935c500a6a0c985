import { defineOutput, param } from "../../../lib/index.ts";
import { COMPRESSED_SUFFIXES, checkKeysAreNamed, fullPath, pathTemplate } from "./names.ts";
import { FileStore } from "./store.ts";
import { LatestLink } from "./symlink.ts";

export default defineOutput({
  type: "file",
  summary: "Writes events to files, by default one for each day.",
  params: {
    path: param.name("The start of each file's path. It may hold placeholders, and `*` for the time and the number."),
    add_path_suffix: param.boolean("Ends the name with `path_suffix`, unless `path` holds a `*`.").default(true),
    path_suffix: param.string("The suffix.").default(".log"),
    append: param.boolean("Adds each chunk to one file, in place of making a numbered file for each.").default(false),
    compress: param
      .choice("Compresses the files.", ["text", "gz", "gzip", "zstd"])
      .map((name) => (name === "gz" ? "gzip" : name))
      .default("text"),
    time_slice_format: param.name("A strftime pattern for the time that is added to `path`.").optional(),
    symlink_path: param
      .template("A symbolic link to the file that was last written in the newest time window.")
      .optional(),
    symlink_path_use_relative: param.boolean("Makes that link relative.").default(false),
    format: param.formatter("How each event is written.", { "@type": "out_file" }),
    recompress: param.ignored("Events are formatted, and then compressed, as they are written."),
  },
  buffer: { "@type": "file", chunk_keys: "time", timekey: "1d" },
  open(settings, context) {
    const { path, append, compress, symlink_path } = settings;
    const suffix = settings.add_path_suffix ? settings.path_suffix : "";
    const naming = { path, numbered: !append, suffix, timeFormat: settings.time_slice_format };
    const text = fullPath(naming, context.chunkKeys.window?.seconds) + COMPRESSED_SUFFIXES[compress];
    const template = pathTemplate("path", text, context);
    // A secondary has no say in the chunk keys.
    if (!context.primary) checkKeysAreNamed(template);
    const store = new FileStore(template, settings.format, compress, context);
    const link = symlink_path && new LatestLink(symlink_path, settings.symlink_path_use_relative, context);
    return {
      identity: path,
      fluentd: { bufferPath: path },
      start: () => store.start(),
      write: (chunk) => store.write(chunk, link && ((written) => link.update(chunk, written))),
      close: () => store.close(),
    };
  },
});
