import { defineFilter, loadMonitoring } from "../../lib/index.ts";

const { Instruments, instrumentParams } = await loadMonitoring();

export default defineFilter({
  type: "prometheus",
  summary: "Keeps metrics of the events that pass, for the `prometheus` source to serve.",
  params: instrumentParams,
  async open(settings, context) {
    const instruments = await Instruments.open(settings, context);
    return { bounded: true, filter: (event) => void instruments.measure(event), families: () => instruments.families };
  },
});
