import { defineInput } from "../../../../lib/index.ts";
import { benchOf } from "../../plugins.js";

export default defineInput({
  type: "probe",
  summary: "Lets a test emit events.",
  params: {},
  open: (_, context) => ({
    start() {
      benchOf(context).probe = context.router;
    },
  }),
});
