import { loadMonitoring } from "../../lib/index.ts";

const { defineMonitorInput, statusFamilies } = await loadMonitoring();

export default defineMonitorInput({
  type: "prometheus_monitor",
  summary: "Adds the `fluentd_status_*` metrics to what the `prometheus` source serves.",
  params: {},
  families: statusFamilies,
});
