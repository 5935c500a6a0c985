import { expect, test } from "vitest";
import { PROBE, startRouter } from "../../support/router.js";
import { eventually, HOST } from "../../support/scratch.js";
import { tcpReceiver } from "../../support/sockets.js";

test.each([
  ["resets the connection", (socket) => socket.once("data", () => socket.resetAndDestroy())],
  ["never reads", (socket) => socket.pause()],
])("a chunk is sent again if the receiver %s", async (_, misbehave) => {
  let connections = 0;
  const { port, received } = await tcpReceiver((socket) => connections++ === 0 && misbehave(socket));
  const buffer = "<buffer>\nflush_mode immediate\nretry_wait 0.01\n</buffer>";
  const router = await startRouter(
    `${PROBE}<match **>\n@type tcp\nhost ${HOST}\nport ${port}\nsend_timeout 0.2\n${buffer}\n</match>`,
  );
  await router.emit("app", [{ n: 1 }, { n: 2 }]);
  await eventually(() => expect(received).toContain('{"n":1}\n{"n":2}\n'));
});
