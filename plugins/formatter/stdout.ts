import { defineFormatter, param, strftime, timeParams, zoneOf } from "../../lib/index.ts";

/** A sender chooses the tag, and must not start a line or steer a terminal with it. */
const printable = (tag: string) =>
  tag.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);

export default defineFormatter({
  type: "stdout",
  summary: "Writes the time, the tag and the record, for people to read.",
  params: {
    ...timeParams,
    output_type: param.innerFormatter("The formatter for the record. Its parameters go in this same section.", "json"),
  },
  open(settings) {
    const writeTime = strftime(settings.time_format ?? "%Y-%m-%d %H:%M:%S.%N %z", zoneOf(settings));
    return {
      contentType: "text/plain",
      format(event, out) {
        out.text(`${writeTime(event)} ${printable(event.tag)}: `);
        settings.output_type.format(event, out);
        if (out.bytes.view.getUint8(out.length - 1) !== 10) out.byte(10);
      },
    };
  },
});
