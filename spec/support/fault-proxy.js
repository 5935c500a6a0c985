import { once } from "node:events";
import net from "node:net";
import { onTestFinished } from "vitest";
import { freePort, HOST } from "./scratch.js";

/**
 * Stands between the router and a server on `target`. Set `mode` to `pass`, `down` (resets every connection), `silent`
 * (reads, and passes nothing on) or `deaf` (passes requests on, and cuts the connection in place of an answer to one that holds `marker`).
 */
export async function faultProxy(target, marker = "") {
  const sockets = new Set();
  const track = (socket) => {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  };
  const proxy = { port: await freePort(), mode: "pass", connections: 0, cuts: 0, swallowed: 0 };
  const server = net.createServer((client) => {
    proxy.connections++;
    if (proxy.mode === "down") return track(client).resetAndDestroy();
    const upstream = track(net.connect(target, HOST));
    let marked = false;
    track(client).on("data", (bytes) => {
      marked ||= bytes.includes(marker);
      if (proxy.mode === "down") client.resetAndDestroy();
      else if (proxy.mode === "silent") proxy.swallowed++;
      else upstream.write(bytes);
    });
    upstream.on("data", (bytes) => {
      if (proxy.mode !== "deaf" || !marked || bytes.includes("100 Continue")) return client.write(bytes);
      proxy.cuts++;
      client.destroy();
    });
    client.on("close", () => upstream.end());
    upstream.on("close", () => client.end());
  });
  await once(server.listen(proxy.port, HOST), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return proxy;
}
