import { defineFilter, ignore, Printer, printerParams } from "../../lib/index.ts";

export default defineFilter({
  type: "stdout",
  summary: "Prints each event on standard output, and passes it on unchanged.",
  params: printerParams,
  open(settings, context) {
    const printer = new Printer(settings, context);
    let printing = false;
    const print = () => {
      printing = false;
      printer.print().catch(ignore);
    };
    return {
      bounded: true,
      filter(event) {
        // This is only a view of the events, so a reader that falls behind misses lines and holds nothing up.
        if (!printer.keepsUp)
          return context.log.warnRarely("standard output is not being read, so events are not printed");
        printer.add(event);
        event.rollback();
        if (!printing) queueMicrotask(print);
        printing = true;
      },
    };
  },
});
