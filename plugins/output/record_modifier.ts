import { defineOutput, loadRecordEditors, param } from "../../lib/index.ts";

const { codeParam, modifierParams, openModifier, retagging } = await loadRecordEditors();

export default defineOutput({
  type: "record_modifier",
  summary: "Edits each record as the filter of this name does, and hands it back with a new tag.",
  params: {
    ...modifierParams,
    tag: codeParam(param.name("The new tag. It may hold Ruby in `${...}`, which sees the edited record.")),
  },
  open: async (settings, context) => retagging(await openModifier(settings, settings.tag), context),
});
