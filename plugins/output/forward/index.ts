import {
  type ClientTls,
  clientTls,
  defineOutput,
  type Log,
  messageOf,
  SettingError,
  WeightedTurns,
  WriteFailure,
} from "../../../lib/index.ts";
import { messagePacker } from "./messages.ts";
import { type ForwardSettings, params } from "./params.ts";
import { Roster } from "./roster.ts";
import { NotTaken, Server } from "./server.ts";

/** Fluent Bit refuses messages over 6 MB. */
const MESSAGE_LIMIT = 4_000_000;

/** The regular servers that are up, and as many standbys as make up for the weight of those that are not. */
function inService(servers: readonly Server[], tried: ReadonlySet<Server>): Server[] {
  const usable = (server: Server) => server.up && !tried.has(server);
  const regular = servers.filter((server) => !server.standby);
  const chosen = regular.filter(usable);
  let missing = regular.filter((server) => !usable(server)).reduce((sum, { weight }) => sum + weight, 0);
  for (const server of servers.filter((server) => server.standby && usable(server))) {
    if (missing <= 0 && chosen.length > 0) break;
    chosen.push(server);
    missing -= server.weight;
  }
  return chosen;
}

function tlsOf(settings: ForwardSettings, log: Log): ClientTls | undefined {
  const { tls_cert_path: caPaths, tls_client_cert_path: certPath } = settings;
  if (settings.transport !== "tls") {
    if (caPaths.length === 0 && !certPath) return undefined;
    throw new SettingError(
      certPath ? "tls_client_cert_path" : "tls_cert_path",
      "certificates would be ignored, and events sent in the clear",
      "add transport tls",
    );
  }
  const stated = {
    verify: !settings.tls_insecure_mode,
    verifyHostname: settings.tls_verify_hostname,
    keyPath: settings.tls_client_private_key_path,
    passphrase: settings.tls_client_private_key_passphrase,
    minVersion: settings.tls_version,
    ciphers: settings.tls_ciphers,
  };
  return clientTls({ ...stated, caPaths, certPath, alsoUsualAuthorities: true }, log);
}

export default defineOutput({
  type: "forward",
  summary: "Sends events to other routers, Fluentd or Fluent Bit, sharing the load and failing over among them.",
  params,
  buffer: { chunk_keys: "tag" },
  open(settings, context) {
    const tls = tlsOf(settings, context.log);
    const sources = [{ servers: settings.server }, ...settings.service_discovery];
    const roster = new Roster(sources, (address) => new Server(address, settings, tls, context.log), context);
    const turns = new WeightedTurns<Server>();
    const packMessages = messagePacker(settings);
    if ((roster.servers.length > 1 || roster.changes) && settings.heartbeat_type !== "none") {
      context.every(settings.heartbeat_interval, () => {
        for (const server of roster.servers) server.checkPulse();
      });
    }
    return {
      identity: settings.server.map(({ host, port }) => `${host}:${port}`).join(),
      writeLimit: MESSAGE_LIMIT,
      start: () => roster.start(),
      async write(chunk) {
        const { servers } = roster;
        if (servers.length === 0) throw new Error("service discovery has found no server");
        const { messages, release } = await packMessages(chunk);
        const tried = new Set<Server>();
        const errors: string[] = [];
        let reached = false;
        while (!chunk.signal.aborted) {
          // When none is thought to be up, there is nothing to lose by asking the others.
          const server = turns.next(inService(servers, tried)) ?? servers.find((other) => !tried.has(other));
          if (!server) break;
          tried.add(server);
          try {
            await server.send(messages);
            return release();
          } catch (error) {
            errors.push(messageOf(error));
            reached ||= error instanceof NotTaken;
            if (servers.length > 1) context.log.warnRarely("a server is down", { error: messageOf(error) });
          }
        }
        release();
        // The protocol's only refusal is to hang up. One event that is too large for a message must not block the rest.
        const oversize =
          chunk.count === 1 && messages.some(({ pieces }) => pieces.some(({ length }) => length > MESSAGE_LIMIT));
        throw new WriteFailure(reached && oversize ? "too-large" : "retry", errors.join("; "));
      },
      close() {
        for (const server of roster.servers) server.close();
      },
    };
  },
});
