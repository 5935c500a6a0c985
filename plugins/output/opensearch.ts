import { type Context, defineOutput, loadAws, param, type Settings } from "../../lib/index.ts";
import { SearchOutput } from "./elasticsearch/output.ts";
import { BUFFER_DEFAULTS, openSearchParams } from "./elasticsearch/params.ts";

const { endpointParams, endpointSigner } = await loadAws();

export const params = {
  ...openSearchParams,
  endpoint: param
    .section("An Amazon OpenSearch domain, in place of `host`. Requests are signed with SigV4.", endpointParams)
    .optional(),
};

export function open(settings: Settings<typeof params>, context: Context): SearchOutput {
  const { endpoint } = settings;
  const amazon = endpoint && {
    hosts: endpoint.url,
    signer: endpointSigner(endpoint),
    // A serverless time-series collection refuses documents that bring their own id.
    generate_id: settings.generate_id ?? endpoint.aws_service_name !== "aoss",
  };
  return new SearchOutput({ ...settings, ...amazon, product: "opensearch" }, context);
}

export default defineOutput({
  type: "opensearch",
  summary: "Indexes events in OpenSearch.",
  params,
  buffer: BUFFER_DEFAULTS,
  open,
});
