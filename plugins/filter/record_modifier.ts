import { defineFilter, loadRecordEditors } from "../../lib/index.ts";

const { modifierParams, openModifier } = await loadRecordEditors();

export default defineFilter({
  type: "record_modifier",
  summary: "Sets fields one after another, with Ruby that may itself edit the record.",
  params: modifierParams,
  open: (settings) => openModifier(settings),
});
