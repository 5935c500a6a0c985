import { freePort, HOST } from "./scratch.js";

/** A free port that is followed by others, one for each further worker. */
async function freePorts(count) {
  const ports = [];
  while (ports.length < count) ports.push(await freePort());
  return ports.at(-1) - ports[0] === count - 1 ? ports[0] : freePorts(count);
}

/** A `<source>` of a monitoring type, and the means to read its pages. */
export async function monitoringSource(type, body = "", workers = 1) {
  const port = await freePorts(workers);
  const get = (path, worker = 0, options = {}) => fetch(`http://${HOST}:${port + worker}${path}`, options);
  const text = async (path = "/metrics", worker = 0) => (await get(path, worker)).text();
  return {
    port,
    config: `<source>\n@type ${type}\nbind ${HOST}\nport ${port}\n${body}\n</source>\n`,
    get,
    text,
    json: async (path) => (await get(path)).json(),
    async verdict(path) {
      const response = await get(path);
      return { status: response.status, problems: (await response.json()).problems };
    },
    /** Gives a function that sums the series of a name which have all the given pieces in their labels. */
    async scrape(path, worker) {
      const lines = (await text(path, worker)).split("\n");
      return (name, ...pieces) => {
        const found = lines.filter((line) => line.split(/[{ ]/)[0] === name && pieces.every((it) => line.includes(it)));
        return found.length > 0 ? found.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0) : undefined;
      };
    },
  };
}

/** An `http` output called `out`, which retries quickly. */
export const httpOutput = (receiver, buffer = "", pattern = "**") => `<match ${pattern}>
  @type http
  @id out
  endpoint ${receiver.url}
  <buffer>
    flush_mode immediate
    retry_type periodic
    retry_wait 0.05
    ${buffer}
  </buffer>
</match>
`;
