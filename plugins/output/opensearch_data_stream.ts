import { defineOutput } from "../../lib/index.ts";
import { BUFFER_DEFAULTS, dataStreamParams } from "./elasticsearch/params.ts";
import { open, params } from "./opensearch.ts";

export default defineOutput({
  type: "opensearch_data_stream",
  summary: "Appends events to an OpenSearch data stream.",
  params: { ...params, ...dataStreamParams },
  buffer: BUFFER_DEFAULTS,
  open,
});
