// Writing events for a command to read, for the `exec` and `exec_filter` outputs.
import type { Settings } from "../config/param.ts";
import type { Event } from "../event/event.ts";
import type { Context } from "../plugin/context.ts";
import type { Formatter } from "../plugin/definitions.ts";
import { injector, injectParams } from "../plugin/inject.ts";
import { param } from "../plugin/params.ts";
import { TIME_TYPES, type TimeType } from "../plugin/time-params.ts";

export function commandInputParams(usualTimeType: TimeType) {
  return {
    format: param.formatter("How each event is written for the command.", { "@type": "tsv" }),
    inject: param
      .section("Adds the tag, the time or the host's name to each record.", {
        ...injectParams,
        time_type: param
          .choice(`The time's form: \`${usualTimeType}\`, or \`string\` if there is a \`time_format\`.`, TIME_TYPES)
          .optional(),
      })
      .optional(),
  };
}

/** Injects and formats. Text gets a newline if the formatter wrote none, as commands read lines. */
export function commandFormatter(
  { format, inject }: Settings<ReturnType<typeof commandInputParams>>,
  usualTimeType: TimeType,
  context: Context,
): Pick<Formatter, "format"> {
  const time_type = inject?.time_type ?? (inject?.time_format ? "string" : usualTimeType);
  const addKeys: ((event: Event) => void) | undefined = inject && injector({ ...inject, time_type }, context);
  const isText = format.contentType !== "application/x-msgpack";
  return {
    format(event, out) {
      const start = out.length;
      addKeys?.(event);
      format.format(event, out);
      if (isText && (out.length === start || out.bytes.view.getUint8(out.length - 1) !== 10)) out.byte(10);
    },
  };
}
