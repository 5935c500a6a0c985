import { expect, test } from "vitest";
import { decode, encode } from "../../../lib/otlp/index.ts";
import { droppedBy } from "../../support/metrics.js";
import { sdk } from "../../support/otlp.js";
import { outputContract } from "../../support/output-contract.js";
import { httpReceiver } from "../../support/peers.js";
import { PROBE, startRouter } from "../../support/router.js";
import { eventually, HOST } from "../../support/scratch.js";
import { startListening } from "../../support/sockets.js";

const section = (port, body = "") => `@type opentelemetry\nendpoint http://${HOST}:${port}\n${body}`;
const match = (port, body) =>
  `<match **>\n${section(port, body)}\n<buffer>\nflush_mode immediate\n</buffer>\n</match>\n`;
const protobufAnswer = (status, name, message) => ({
  status,
  headers: { "content-type": "application/x-protobuf" },
  body: encode(name, "protobuf", message),
});

outputContract(
  "opentelemetry",
  async () => {
    const server = await httpReceiver(({ body }) =>
      body.includes("poison") ? protobufAnswer(400, "Status", { message: "no poison" }) : 200,
    );
    const logsOf = ({ bytes }) => decode("LogsRequest", "protobuf", bytes).resourceLogs[0].scopeLogs[0].logRecords;
    const recordOf = ({ attributes: [n, text] }) => ({ n: n.value.intValue.low, text: text.value.stringValue });
    return {
      port: server.port,
      section: (port) => section(port, "request_timeout 0.5"),
      stored: () =>
        server.requests
          .filter(({ status }) => status === 200)
          .flatMap(logsOf)
          .map(recordOf),
    };
  },
  { poison: { poison: true } },
);

test.each(["encoding protobuf", "encoding json\ncompress gzip"])(
  "with %j, what the SDK sent arrives as it would directly",
  async (body) => {
    const end = await startListening("opentelemetry", "");
    const relay = await startListening("opentelemetry", "", match(end.port, body));
    const times = { timestamp: [1_700_000_000, 1], observedTimestamp: [1_700_000_000, 2] };
    const log = {
      ...times,
      severityNumber: 13,
      severityText: "W",
      eventName: "e",
      body: { a: [1, 0.5, "", false] },
      attributes: { raw: Uint8Array.of(255) },
    };
    for (const { port } of [end, relay]) await sdk(port, "protobuf").logs((logger) => logger.emit(log));
    await eventually(() => expect(end.events).toHaveLength(2));
    expect(end.events[1]).toEqual(end.events[0]);
  },
);

test("an ordinary record gives a body, a severity and attributes, and loses no field", async () => {
  const server = await httpReceiver();
  const router = await startRouter(
    PROBE + match(server.port, 'encoding json\nresources {"service.name":"shop"}\nheaders {"X-Key":"k"}'),
  );
  await router.emit("app", {
    message: "hi",
    level: "Error",
    trace_id: "short",
    span_id: "00000000000000AB",
    scope: "all",
    big: 2n ** 60n,
  });
  await eventually(() => expect(server.requests).toHaveLength(1));
  expect(server.requests[0]).toMatchObject({
    url: "/v1/logs",
    headers: { "content-type": "application/json", "x-key": "k" },
  });
  const text = (key, stringValue) => ({ key, value: { stringValue } });
  const log = {
    ...{
      timeUnixNano: "1700000000000000000",
      severityText: "Error",
      severityNumber: 17,
      body: { stringValue: "hi" },
      spanId: "00000000000000ab",
    },
    attributes: [
      text("trace_id", "short"),
      text("scope", "all"),
      { key: "big", value: { intValue: "1152921504606846976" } },
    ],
  };
  expect(JSON.parse(server.requests[0].body)).toEqual({
    resourceLogs: [{ resource: { attributes: [text("service.name", "shop")] }, scopeLogs: [{ logRecords: [log] }] }],
  });
});

test("the deepest record that is sent can be read, and a deeper one is a dead letter", async () => {
  const end = await startListening("opentelemetry", "");
  const router = await startRouter(PROBE + match(end.port));
  const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });
  await router.emit("app", [{ deep: nested(30) }, { deep: nested(31) }]);
  await eventually(() => expect(router.deadLetters()).toMatchObject([{ reason: expect.stringContaining("30 deep") }]));
  expect(end.records()).toMatchObject([{ attributes: { deep: nested(30) } }]);
});

test("a partial success is counted, and not sent again", async () => {
  const partialSuccess = { rejectedLogRecords: "1", errorMessage: "too old" };
  const server = await httpReceiver(() => protobufAnswer(200, "LogsResponse", { partialSuccess }));
  const router = await startRouter(PROBE + match(server.port));
  await router.emit("app", [{ n: 1 }, { n: 2 }]);
  await router.stop();
  expect(droppedBy(router, "opentelemetry")).toEqual({ "rejected by the server": 1 });
  expect(router.log.join()).toContain("too old");
  expect(server.requests).toHaveLength(1);
});
