// Stands in for Loki, as its HTTP API and its validation rules are documented.
import { httpReceiver } from "./peers.js";

const LONGEST_LINE = 256 << 10;

function streamsOf({ method, url, headers, body }) {
  if (method !== "POST" || url !== "/loki/api/v1/push") throw new Error("404 page not found");
  if (headers["content-type"] !== "application/json") throw new Error("snappy: corrupt input");
  const { streams } = JSON.parse(body);
  for (const { stream, values } of streams) {
    const labels = Object.entries(stream);
    if (labels.length === 0) throw new Error("error at least one label pair is required per stream");
    if (labels.some(([name, value]) => !/^[a-zA-Z_]\w*$/.test(name) || typeof value !== "string"))
      throw new Error("error parsing labels");
    values.forEach(([time, line, ...rest], at) => {
      if (typeof time !== "string" || !/^\d+$/.test(time) || typeof line !== "string" || rest.length > 0)
        throw new Error("an entry is a time in nanoseconds and a line, both as strings");
      if (at > 0 && BigInt(time) < BigInt(values[at - 1][0])) throw new Error("entry out of order");
    });
  }
  return streams;
}

/**
 * `entries()` are `{ tenant, labels, time, line }`. As Loki does, it keeps identical entries once, and keeps the good
 * entries of a request that it answers with 400. `interfere(request)` may answer in its place.
 */
export async function lokiServer(options) {
  const entries = new Map();
  const serve = (request) => {
    let answer = 204;
    for (const { stream: labels, values } of streamsOf(request)) {
      for (const [time, line] of values) {
        const entry = { tenant: request.headers["x-scope-orgid"], labels, time, line };
        if (Buffer.byteLength(line) <= LONGEST_LINE) entries.set(JSON.stringify(entry), entry);
        else answer = { status: 400, body: `Max entry size '${LONGEST_LINE}' bytes exceeded` };
      }
    }
    return answer;
  };
  const receiver = await httpReceiver(async (request) => {
    try {
      return (await server.interfere(request)) ?? serve(request);
    } catch (error) {
      return { status: 400, body: error.message };
    }
  }, options);
  const server = { ...receiver, entries: () => [...entries.values()], interfere: () => undefined };
  return server;
}
