// The official OpenTelemetry SDK, as an application sets it up.
import { OTLPLogExporter as JsonLogs } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPLogExporter as ProtoLogs } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPMetricExporter as JsonMetrics } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPMetricExporter as ProtoMetrics } from "@opentelemetry/exporter-metrics-otlp-proto";
import { OTLPTraceExporter as JsonTraces } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtoTraces } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { HOST } from "./scratch.js";

const EXPORTERS = {
  json: { logs: JsonLogs, metrics: JsonMetrics, traces: JsonTraces },
  protobuf: { logs: ProtoLogs, metrics: ProtoMetrics, traces: ProtoTraces },
};

const resource = resourceFromAttributes({ "service.name": "shop" });

/** Each function lends a logger, a meter or a tracer to `use`, and resolves once all has been sent. */
export function sdk(port, encoding, options = {}) {
  const exporterOf = (signal) =>
    new EXPORTERS[encoding][signal]({ url: `http://${HOST}:${port}/v1/${signal}`, ...options });
  const lend = (provider, getter, use) => {
    use(provider[getter]("checkout", "1.2"));
    return provider.shutdown();
  };
  return {
    logs(use) {
      const processors = [new BatchLogRecordProcessor({ exporter: exporterOf("logs") })];
      return lend(new LoggerProvider({ resource, processors }), "getLogger", use);
    },
    metrics(use, views) {
      const readers = [new PeriodicExportingMetricReader({ exporter: exporterOf("metrics") })];
      return lend(new MeterProvider({ resource, readers, views }), "getMeter", use);
    },
    traces(use) {
      const spanProcessors = [new BatchSpanProcessor(exporterOf("traces"))];
      return lend(new BasicTracerProvider({ resource, spanProcessors }), "getTracer", use);
    },
  };
}

/** The JSON of a request with these log records. */
export const logsRequest = (logRecords, resource) => ({ resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] });
