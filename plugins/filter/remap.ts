import { BadInput, defineFilter, type Event, messageOf, param, SettingError, vrlParam, Zone } from "../../lib/index.ts";

export default defineFilter({
  type: "remap",
  summary: "Changes events with a program in VRL, the Vector Remap Language.",
  params: {
    source: vrlParam
      .program("The program. Between `'''` and `'''` it may span lines, and needs no escaping.")
      .optional(),
    file: vrlParam.file("A file that holds the program, relative to the working directory.").optional(),
    files: vrlParam.files("Several files, which run one after another as one program.").optional(),
    timezone: param
      .custom("time zone", "The zone of times that the program parses, if they state none.", (name) =>
        name === "local" ? Zone.local : Zone.named(name),
      )
      .default("local"),
    drop_on_error: param
      .boolean(
        "Drops an event on which the program fails; `false` passes it on as it came. Unset, it goes to `@ERROR`.",
      )
      .optional(),
    drop_on_abort: param.boolean("Drops an event at `abort`; `false` passes it on as it came.").default(true),
    reroute_dropped: param.boolean("Sends what either option would drop to `@ERROR`, as it came.").default(false),
    metric_tag_values: param.ignored("A program sees a metric's tags as its record holds them."),
  },
  open(settings, { router, log, counters }) {
    const [program, another] = [settings.source, settings.file, settings.files].filter((given) => given !== undefined);
    if (!program || another) throw new SettingError("source", "remap needs exactly one of source, file and files");
    program.environment.zone = settings.timezone;
    const { drop_on_error, drop_on_abort, reroute_dropped } = settings;

    const failed = (event: Event, error: unknown) => {
      if (drop_on_error === undefined || (drop_on_error && reroute_dropped)) throw error;
      log.warnRarely("the program failed on an event", { tag: event.tag, error: messageOf(error) });
      if (drop_on_error) counters.drop("remap_error", 1);
      return !drop_on_error;
    };

    return {
      bounded: program.bounded,
      filter(event) {
        try {
          program.run(event);
          if (program.aborted === undefined) return program.finish(event, router.events);
        } catch (error) {
          event.rollback();
          return failed(event, error);
        }
        if (drop_on_abort && reroute_dropped) throw new BadInput(program.aborted);
        event.rollback();
        return !drop_on_abort;
      },
    };
  },
});
