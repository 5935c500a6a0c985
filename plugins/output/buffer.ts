import { defineOutput, until } from "../../lib/index.ts";

export default defineOutput({
  type: "buffer",
  summary: "Stores events, and hands them to the label that `@label` names when they are flushed.",
  params: {},
  buffer: { "@type": "file", chunk_keys: "tag", flush_mode: "interval", flush_interval: "10" },
  open: (_, { router }) => ({
    // Progress is stored after each write, so little is repeated after a crash.
    writeLimit: 1 << 20,
    async write(chunk) {
      for (const batch of chunk.batches()) {
        await until(() => chunk.signal.aborted || router.admits(batch.tag));
        chunk.signal.throwIfAborted();
        await router.send([batch]);
      }
    },
  }),
});
