import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";

/** The parameters of a formatter that writes lines. */
export const lineParams = {
  add_newline: param.boolean("Ends each event with a newline.").default(true),
  newline: param.choice("Which newline.", ["lf", "crlf"]).default("lf"),
};

export function lineEnding({ add_newline, newline }: Settings<typeof lineParams>): string {
  return !add_newline ? "" : newline === "crlf" ? "\r\n" : "\n";
}
