import { defineFilter, loadRecordEditors } from "../../lib/index.ts";

const { openTransformer, transformerParams } = await loadRecordEditors();

export default defineFilter({
  type: "record_transformer",
  summary: "Adds, changes and removes fields.",
  params: transformerParams,
  open: (settings, { log }) => openTransformer(settings, log),
});
