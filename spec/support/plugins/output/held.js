import { defineOutput } from "../../../../lib/index.ts";
import { benchOf } from "../../plugins.js";

export default defineOutput({
  type: "held",
  summary: "Gives no receipt until the test calls one of the functions in `receipts`.",
  params: {},
  open: (_, context) => ({ emit: () => new Promise((resolve) => benchOf(context).receipts.push(resolve)) }),
});
