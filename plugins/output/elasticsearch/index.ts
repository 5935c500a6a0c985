import { defineOutput } from "../../../lib/index.ts";
import { SearchOutput } from "./output.ts";
import { BUFFER_DEFAULTS, elasticsearchParams } from "./params.ts";

export default defineOutput({
  type: "elasticsearch",
  summary: "Indexes events in Elasticsearch.",
  params: elasticsearchParams,
  buffer: BUFFER_DEFAULTS,
  open: (settings, context) => new SearchOutput({ ...settings, product: "elasticsearch" }, context),
});
