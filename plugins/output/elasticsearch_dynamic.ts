import { defineOutput, loadRuby, param } from "../../lib/index.ts";
import { SearchOutput } from "./elasticsearch/output.ts";
import { BUFFER_DEFAULTS, elasticsearchParams } from "./elasticsearch/params.ts";

export default defineOutput({
  type: "elasticsearch_dynamic",
  summary: "Indexes events in Elasticsearch, working out each `${...}` as a Ruby expression for every event.",
  params: {
    ...elasticsearchParams,
    delimiter: param.name("Where `tag_parts` splits the tag.").default("."),
  },
  buffer: BUFFER_DEFAULTS,
  async open(settings, context) {
    const { compileTemplate } = await loadRuby();
    const options = {
      eventTime: true,
      tagDelimiter: settings.delimiter,
      constants: { "@logstash_dateformat": settings.logstash_dateformat },
    };
    return new SearchOutput({ ...settings, product: "elasticsearch" }, context, (text) => {
      const evaluate = compileTemplate(text, options);
      return (_, event) => evaluate(event);
    });
  },
});
