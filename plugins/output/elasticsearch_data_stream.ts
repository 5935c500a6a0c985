import { defineOutput } from "../../lib/index.ts";
import { SearchOutput } from "./elasticsearch/output.ts";
import {
  BUFFER_DEFAULTS,
  dataStreamLifecycleParams,
  dataStreamParams,
  elasticsearchParams,
} from "./elasticsearch/params.ts";

export default defineOutput({
  type: "elasticsearch_data_stream",
  summary: "Appends events to an Elasticsearch data stream.",
  params: { ...elasticsearchParams, ...dataStreamParams, ...dataStreamLifecycleParams },
  buffer: BUFFER_DEFAULTS,
  open: (settings, context) => new SearchOutput({ ...settings, product: "elasticsearch" }, context),
});
