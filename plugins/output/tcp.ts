import { once } from "node:events";
import net from "node:net";
import { chunkContent, defineOutput, ignore, milliseconds, param } from "../../lib/index.ts";

export default defineOutput({
  type: "tcp",
  summary: "Writes formatted events to a TCP port, with a connection for each chunk.",
  params: {
    host: param.name("The receiver."),
    port: param.port("Its port."),
    send_timeout: param
      .duration("How long the connection may stand still before the chunk is tried again.")
      .default(60),
    format: param.formatter("How each event is written.", { "@type": "json" }),
  },
  buffer: {},
  open: ({ host, port, send_timeout, format }) => ({
    identity: `${host}:${port}`,
    async write(chunk) {
      const socket = net.connect({ host, port, allowHalfOpen: true, timeout: milliseconds(send_timeout) });
      const abort = () => socket.destroy(new Error("the router is stopping"));
      let sent = false;
      // Nothing is acknowledged, so an orderly close after ours is the only sign that the receiver has read it all.
      const closed = once(socket.resume(), "end").then(() => {
        if (!sent) throw new Error("the receiver closed the connection early");
      });
      const send = async () => {
        for await (const block of chunkContent(chunk, format)) {
          await new Promise((resolve, reject) => socket.write(block, (error) => (error ? reject(error) : resolve(0))));
        }
        sent = true;
        socket.end();
      };
      socket.on("error", ignore).on("timeout", () => socket.destroy(new Error("nothing moved for send_timeout")));
      chunk.signal.addEventListener("abort", abort);
      try {
        await Promise.all([closed, once(socket, "connect").then(send)]);
      } finally {
        chunk.signal.removeEventListener("abort", abort);
        socket.destroy();
      }
    },
  }),
});
