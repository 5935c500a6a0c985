import { defineInput, param } from "../../../../lib/index.ts";
import { benchOf } from "../../plugins.js";

export default defineInput({
  type: "parsing",
  summary: "Hands its parser to the test.",
  params: { parse: param.parser("The parser under test.") },
  open({ parse }, context) {
    benchOf(context).probe = parse;
    return {};
  },
});
