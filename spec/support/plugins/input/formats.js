import { defineInput, param } from "../../../../lib/index.ts";
import { benchOf } from "../../plugins.js";

export default defineInput({
  type: "formats",
  summary: "Hands a formatter to a test, in place of a probe.",
  params: { format: param.formatter("The formatter.") },
  open({ format }, context) {
    benchOf(context).probe = format;
    return {};
  },
});
