import { defineOutput, loadMonitoring } from "../../lib/index.ts";

const { Instruments, instrumentParams } = await loadMonitoring();

export default defineOutput({
  type: "prometheus",
  summary: "Keeps metrics of events, and nothing else of them, for the `prometheus` source to serve.",
  params: instrumentParams,
  async open(settings, context) {
    const instruments = await Instruments.open(settings, context);
    return {
      bounded: true,
      each(event) {
        if (!instruments.measure(event)) context.counters.drop("not_measured", 1);
      },
      families: () => instruments.families,
    };
  },
});
