export { mergeFamilies } from "./families.ts";
export { fluentdInfo } from "./fluentd-info.ts";
export { defineMonitorInput, outputFamilies, statusFamilies, tailFamilies } from "./fluentd-metrics.ts";
export { flumeMetrics } from "./flume.ts";
export { Instruments, instrumentParams } from "./instruments.ts";
export { routerFamilies } from "./router-metrics.ts";
export { monitoringParams, monitoringServer } from "./server.ts";
