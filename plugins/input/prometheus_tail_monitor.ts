import { loadMonitoring } from "../../lib/index.ts";

const { defineMonitorInput, tailFamilies } = await loadMonitoring();

export default defineMonitorInput({
  type: "prometheus_tail_monitor",
  summary: "Adds the `fluentd_tail_file_*` metrics to what the `prometheus` source serves.",
  params: {},
  families: tailFamilies,
});
