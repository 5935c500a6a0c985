// `target_index_affinity`: an update goes to the dated index that holds its document, whatever the update's own date.
import { httpFailure, isSuccess } from "../../../lib/index.ts";
import type { Layout } from "./layout.ts";

/** Well below the 10,000 hits that a search may return, as an id can be in several indices. */
const IDS_PER_SEARCH = 1000;

export async function findHomes(layout: Layout, ids: readonly string[], signal: AbortSignal): Promise<void> {
  for (let at = 0; at < ids.length; at += IDS_PER_SEARCH) {
    const query = { ids: { values: ids.slice(at, at + IDS_PER_SEARCH) } };
    const response = await layout.cluster.request({
      method: "POST",
      path: `/${encodeURIComponent(`${layout.datedPrefix}*`)}/_search`,
      body: JSON.stringify({ query, _source: false, size: 10_000, sort: [{ _index: "desc" }] }),
      signal,
    });
    if (!isSuccess(response)) throw httpFailure(response, "retry");
    // Of several, the oldest comes last and stays.
    for (const { _id, _index } of JSON.parse(response.body.toString()).hits.hits) layout.homes.set(_id, _index);
  }
}
