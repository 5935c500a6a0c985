import { defineOutput, messageOf, Printer, param, printerParams } from "../../lib/index.ts";

export default defineOutput({
  type: "stdout",
  summary: "Prints events on standard output.",
  params: { ...printerParams, use_logger: param.ignored("Events never go to the router's own log.") },
  buffer: { chunk_keys: "tag", chunk_limit_size: "10k" },
  open(settings, context) {
    const printer = new Printer(settings, context);
    return {
      admits: () => printer.keepsUp,
      emit(batches) {
        for (const batch of batches) {
          batch.forEach((event) => {
            event.checkpoint();
            try {
              printer.add(event);
            } catch (error) {
              event.rollback();
              context.reject(event, messageOf(error));
            }
          });
        }
        // After the `stdout` filters that these events have passed, which print in a microtask too.
        return Promise.resolve().then(() => printer.print());
      },
    };
  },
});
