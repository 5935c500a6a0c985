import { defineOutput, param } from "../../lib/index.ts";

export default defineOutput({
  type: "null",
  summary: "Throws events away.",
  params: { never_flush: param.boolean("Fails every write instead, to try out what happens then.").default(false) },
  buffer: { chunk_keys: "tag", chunk_limit_size: "10k" },
  open: ({ never_flush }) => ({
    emit: () => (never_flush ? Promise.reject(new Error("never_flush is set")) : undefined),
  }),
});
