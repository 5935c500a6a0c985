// Stands in for Elasticsearch, as its REST documentation describes it.
import { httpReceiver } from "./peers.js";
import { HOST } from "./scratch.js";

const json = (status, body) => ({ status, body: JSON.stringify(body) });

/** The items of a bulk request, as `{ action, meta, document }`. */
function itemsOf({ body, url }) {
  const lines = body.split("\n");
  if (lines.pop() !== "" || lines.length % 2 !== 0) throw new Error("a bulk request is pairs of whole lines");
  const inUrl = /([^/]+)\/_bulk/.exec(url)?.[1];
  return Array.from({ length: lines.length / 2 }, (_, at) => {
    const [[action, meta]] = Object.entries(JSON.parse(lines[at * 2]));
    const index = meta._index ?? decodeURIComponent(inUrl);
    return { action, meta, index, text: lines[at * 2 + 1], document: JSON.parse(lines[at * 2 + 1]) };
  });
}

/**
 * `items` are all that were sent, and `stored()` the documents that were taken, once for each id. `judge(item)` may give
 * an item's `{ status, error }`, and `interfere(request)` a whole answer. `resources` has what was PUT, by path.
 */
export async function searchServer({ version = { number: "8.15.0" }, ...options } = {}) {
  const documents = new Map();
  const take = (item) => {
    const id = `${item.index} ${item.meta._id ?? documents.size}`;
    if (item.action === "create" && documents.has(id)) return { status: 409, error: { type: "version_conflict" } };
    documents.set(id, item.document);
    return { status: 201 };
  };
  const bulk = (request) => {
    const items = itemsOf(request);
    if (Number.parseInt(version.number, 10) >= 8 && items.some(({ meta }) => "_type" in meta)) return 400;
    server.items.push(...items);
    const outcomes = items.map((item) => ({ [item.action]: server.judge(item) ?? take(item) }));
    return json(200, { errors: outcomes.some((outcome) => Object.values(outcome)[0].error), items: outcomes });
  };
  const serve = (request) => {
    const path = decodeURIComponent(request.url.split("?")[0]);
    if (path.endsWith("/_bulk")) return bulk(request);
    if (path.endsWith("/")) return json(200, { version });
    if (request.method === "GET") return server.resources.has(path) ? json(200, {}) : json(404, {});
    server.resources.set(path, request.body && JSON.parse(request.body));
    return json(200, { acknowledged: true });
  };
  const receiver = await httpReceiver(async (request) => (await server.interfere(request)) ?? serve(request), options);
  const server = {
    ...receiver,
    settings: `host ${HOST}\nport ${receiver.port}`,
    items: [],
    resources: new Map(),
    stored: () => [...documents.values()],
    bulks: () => receiver.requests.filter(({ url }) => url.includes("/_bulk")),
    judge: () => undefined,
    interfere: () => undefined,
  };
  return server;
}
