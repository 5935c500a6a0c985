import { expect } from "vitest";
import { PROBE, startRouter } from "../../../support/router.js";
import { eventually } from "../../../support/scratch.js";
import { searchServer } from "../../../support/search-server.js";

export const TIMESTAMP = "2023-11-14T22:13:20.000000000+00:00";

export const match = (settings, { type = "elasticsearch", keys = "" } = {}) =>
  `${PROBE}<match **>\n@type ${type}\n${settings}\n<buffer ${keys}>\nflush_mode immediate\nretry_wait 0.01\ntimekey 1h\n</buffer>\n</match>`;

export async function start(settings, options = {}) {
  const server = await searchServer(options);
  const router = await startRouter(match(`${server.settings}\n${settings}`, options), options);
  return { server, router };
}

/** Sends the records, and waits until each is an item at the server or a dead letter. */
export async function send(settings, records, options = {}) {
  const { server, router } = await start(settings, options);
  await router.emit(options.tag ?? "app.web", records, options.time);
  await eventually(() => expect(server.items.length + router.deadLetters().length).toBe([records].flat().length));
  return { server, router, items: server.items, reasons: router.deadLetters().map(({ reason }) => reason) };
}
