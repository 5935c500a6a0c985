import { loadMonitoring, param } from "../../lib/index.ts";

const { defineMonitorInput, outputFamilies } = await loadMonitoring();

export default defineMonitorInput({
  type: "prometheus_output_monitor",
  summary: "Adds the `fluentd_output_status_*` metrics to what the `prometheus` source serves.",
  params: {
    gauge_all: param.boolean("Gives every metric the type gauge, those that only grow included.").default(true),
  },
  families: outputFamilies,
});
