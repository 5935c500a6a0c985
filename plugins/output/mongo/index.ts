import { defineOutput } from "../../../lib/index.ts";
import { params } from "./params.ts";

export default defineOutput({
  type: "mongo",
  summary: "Inserts events into a MongoDB collection.",
  params,
  buffer: { chunk_keys: "tag" },
  async open(settings, context) {
    const { MongoOutput } = await import("./output.ts");
    return new MongoOutput(settings, context);
  },
});
