import { BadInput, lineInputParams, param, type Settings } from "../../../lib/index.ts";
import { groupSection } from "./throttle.ts";

function readDelimiter(delimiter: string): string {
  if (["/", "*", "%"].includes(delimiter)) throw new BadInput("/, * and % have their own meaning in a path");
  return delimiter;
}

const rate = param.size("The most that is read of one file in a second. -1 for no limit.");

export const params = {
  path: param.name("The files to follow, between commas. A path may hold `*`, `**` and strftime directives."),
  path_delimiter: param.name("What separates the paths in `path`.").map(readDelimiter).default(","),
  glob_policy: param
    .choice("What makes a path a pattern: `*` alone; also `?` and `[]`; or also `{a,b}`.", [
      "backward_compatible",
      "extended",
      "always",
    ])
    .default("backward_compatible"),
  exclude_path: param.list("Paths and patterns to leave out.").default("[]"),
  path_timezone: param.zone("The zone of the times in paths. By default, the local one.").optional(),
  tag: param.name("The events' tag. A `*` stands for the file's path, with dots for its slashes."),
  path_key: param.field("A key for the file's path, unless the record has it.").optional(),
  offset_key: param.field("A key for the place in the file, in bytes, where the event starts.").optional(),

  pos_file: param.name("Where positions are kept, in Fluentd's format. By default, under `root_dir`.").optional(),
  read_from_head: param
    .boolean("Reads the files that exist at the first start from their beginning, not from their end.")
    .default(false),
  follow_inodes: param
    .boolean("Files are always followed by inode. This says that Fluentd did so too, in a `pos_file` that it left.")
    .default(false),
  refresh_interval: param.duration("The longest time between searches for new files.").default(60),
  skip_refresh_on_startup: param.boolean("Puts the first search off for one `refresh_interval`.").default(false),
  limit_recently_modified: param
    .duration("A pattern passes over files that have not changed for this long, until they do.")
    .optional(),
  ignore_older: param
    .duration("A file that has not changed for this long when it is found is followed from its end.")
    .optional(),
  rotate_wait: param.duration("A rotated file is let go once it is read and has been quiet for this long.").default(5),
  close_renamed: param.boolean("Lets a renamed file go at once, even with lines unread.").default(false),
  close_removed: param.boolean("Lets a deleted file go at once, even with lines unread.").default(false),
  close_inactive: param.duration("A file that is quiet for this long is closed, until it changes.").default("5m"),
  open_on_every_update: param.boolean("Closes each file as soon as it has been read.").default(false),
  max_open_files: param
    .integer("How many files stay open. By default, all sources together use half of the process's limit.", 1)
    .optional(),
  enable_stat_watcher: param.boolean("Has the system report changes, through inotify.").default(true),
  enable_watch_timer: param.boolean("Also looks for changes on a timer, as network file systems need.").default(true),
  ignore_repeated_permission_error: param.boolean("Warns only once of each file that cannot be read.").default(false),
  read_bytes_limit_per_second: param
    .custom("size", rate.info.description, (text, reader) => (text.trim() === "-1" ? -1 : rate.parse(text, reader)))
    .default(-1),
  group: groupSection,

  ...lineInputParams,
  parse: param.parser("How a line becomes a record."),

  read_lines_limit: param.ignored("Files take turns by bytes, not by lines."),
  pos_file_compaction_interval: param.ignored("The position file never holds stale lines."),
};

export type TailSettings = Settings<typeof params>;
