import { holdingParams, param, type Settings } from "../../../lib/index.ts";

export const params = {
  key: param.name("The key that holds the line. Events without it pass."),
  separator: param.string("What goes between two lines.").default("\n"),
  stream_identity_key: param.name("A key whose value tells apart the streams that share a tag.").optional(),
  n_lines: param.integer("Joins this many lines at a time.", 1).optional(),
  multiline_start_regexp: param.regex("Matches the first line of a group.").optional(),
  multiline_end_regexp: param.regex("Matches the last line of a group.").optional(),
  continuous_line_regexp: param.regex("Matches the lines that go on with a group. Any other ends it.").optional(),
  partial_key: param.name("A key that says whether more of the line follows.").optional(),
  partial_value: param.string("The value of `partial_key` that says so.").optional(),
  keep_partial_key: param.boolean("Keeps `partial_key`, or the CRI log tag, in the joined record.").default(false),
  use_partial_metadata: param.boolean("Joins the parts of a line by the fields that Docker gives them.").default(false),
  partial_metadata_format: param
    .choice("Which log driver named those fields.", ["docker-fluentd", "docker-journald", "docker-journald-lowercase"])
    .default("docker-fluentd"),
  keep_partial_metadata: param.boolean("Keeps those fields in the joined record.").default(false),
  use_partial_cri_logtag: param.boolean("Joins the parts of a line by their CRI log tag, P or F.").default(false),
  partial_cri_logtag_key: param.name("The key that holds the CRI log tag.").default("logtag"),
  partial_cri_stream_key: param.name("The key that tells stdout from stderr.").default("stream"),
  use_first_timestamp: param.boolean("Gives the joined event its first line's time, not its last's.").default(false),
  flush_interval: param.duration("Ends a group that has had no line for this long; 0 for never.").default(60),
  timeout_label: param
    .name("Where groups that time out go. By default to `@ERROR` if that takes them, and otherwise onward.")
    .optional(),
  buffer_limit_size: param.size("With `partial_key`: the size at which a line overflows.").default("500k"),
  buffer_overflow_method: param
    .choice("What happens then: nothing, the part is dropped, all parts so far are, or a new line begins.", [
      "ignore",
      "truncate",
      "drop",
      "new",
    ])
    .default("ignore"),
  ...holdingParams,
};

export type ConcatSettings = Settings<typeof params>;
