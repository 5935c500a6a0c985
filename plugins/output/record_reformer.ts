import { defineOutput, loadRecordEditors, param } from "../../lib/index.ts";

const { codeParam, openTransformer, retagging, transformerParams } = await loadRecordEditors();

export default defineOutput({
  type: "record_reformer",
  summary:
    "Edits each record as `record_transformer` does, and hands it back with a new tag. `${key}` is the field of that name.",
  params: {
    ...transformerParams,
    enable_ruby: transformerParams.enable_ruby.default(true),
    auto_typecast: transformerParams.auto_typecast.default(false),
    tag: codeParam(param.name("The new tag. It may hold placeholders.").alias("output_tag")),
    "*": param.others("Any other parameter is a field to set, like those in `<record>`."),
  },
  async open(settings, context) {
    const reform = settings.tag && { tag: settings.tag, fields: settings["*"] };
    return retagging(await openTransformer(settings, context.log, reform), context);
  },
});
