import { expect, test } from "vitest";
import { httpOutput, monitoringSource } from "../../support/monitoring.js";
import { connect, httpReceiver, post } from "../../support/peers.js";
import { CAPTURE, PROBE, startRouter } from "../../support/router.js";
import { eventually, freePort, HOST } from "../../support/scratch.js";

test("/api/plugins.json has Fluentd's figures, and takes its queries", async () => {
  const agent = await monitoringSource("monitor_agent", "include_retry true");
  const router = await startRouter(PROBE + agent.config + httpOutput(await httpReceiver(() => 503), "", "app.*"));
  await router.emit("app.web", [{}, {}, {}]);
  const asked = async (query) => (await agent.json(`/api/plugins.json?${query}`)).plugins;
  await eventually(async () =>
    expect(await asked("@id=out")).toMatchObject([
      {
        plugin_id: "out",
        plugin_category: "output",
        type: "http",
        output_plugin: true,
        emit_records: 3,
        buffer_queue_length: 1,
        buffer_stage_length: 0,
        retry: { steps: expect.any(Number), start: expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \+0000$/) },
      },
    ]),
  );
  expect(await asked("tag=app.web")).toMatchObject([{ plugin_id: "out" }]);
  expect(await asked("tag=other")).toEqual([]);
  expect(await asked("type=probe")).toMatchObject([{ emit_records: 3, retry_count: null }]);
  expect(await agent.text("/api/plugins?type=probe")).toMatch(/^plugin_id:input:probe\tplugin_category:input\t.*\n$/);
  expect(await agent.json("/api/config.json")).toMatchObject({ pid: process.pid, workers: 1 });
});

test("no page shows a secret, wherever it is written", async () => {
  const agent = await monitoringSource(
    "monitor_agent",
    "include_config true\ninclude_retry true\ninclude_debug_info true",
  );
  await startRouter(`${agent.config}
    <match a>
      @type http
      endpoint http://${HOST}:1/hook/hunter2?key=hunter2
      headers {"x-key":"hunter2"}
      pasword hunter2
      open_timeout 5
      <auth>
        method basic
        username me
        password hunter2
      </auth>
    </match>
    <match b>
      @type exec
      command upload --token hunter2
      format json
    </match>`);
  for (const path of ["/api/plugins.json?debug=1", "/api/plugins", "/api/config.json", "/api/config", "/metrics"])
    expect(await agent.text(path)).not.toContain("hunter2");
  const [{ config }] = (await agent.json("/api/plugins.json?type=http")).plugins;
  expect(config).toMatchObject({ "@type": "http", open_timeout: "5", endpoint: "xxxxxx" });
});

test("/metrics is Flume's JSON, all of it text", async () => {
  const agent = await monitoringSource("monitor_agent");
  const port = await freePort();
  const receiver = await httpReceiver(() => 503);
  const input = `<source>\n@type http\n@id web\nbind ${HOST}\nport ${port}\n</source>\n`;
  await startRouter(input + agent.config + httpOutput(receiver, "chunk_limit_records 2"));
  await connect(port);
  await eventually(async () => expect((await agent.json("/metrics"))["SOURCE.web"].OpenConnectionCount).toBe("1"));
  await post(port, "/app", [{}, {}, {}]);
  await eventually(() => expect(receiver.requests.length).toBeGreaterThan(1));
  const during = await agent.json("/metrics");
  expect(during).toMatchObject({
    "SOURCE.web": { Type: "SOURCE", StopTime: "0", EventReceivedCount: "3", EventAcceptedCount: "3" },
    "CHANNEL.out": { Type: "CHANNEL", ChannelSize: "3", EventPutSuccessCount: "3", EventTakeSuccessCount: "0" },
    "SINK.out": { EventDrainSuccessCount: "0", ConnectionFailedCount: expect.stringMatching(/^[1-9]/) },
  });
  for (const value of Object.values(during).flatMap(Object.values)) expect(value).toMatch(/^(?:[A-Z]+|[\d.]+)$/);
  receiver.answer = () => 200;
  await eventually(async () =>
    expect(await agent.json("/metrics")).toMatchObject({
      "CHANNEL.out": { ChannelSize: "0", ChannelFillPercentage: "0" },
      "SINK.out": { EventDrainSuccessCount: "3", BatchCompleteCount: "1", BatchUnderflowCount: "1" },
    }),
  );
});

test("with a tag, the figures are events too", async () => {
  const agent = await monitoringSource("monitor_agent", "@id agent\ntag figures\nemit_interval 0.02");
  const router = await startRouter(agent.config + CAPTURE);
  await eventually(() => expect(router.events[0]).toMatchObject({ tag: "figures", record: { plugin_id: "agent" } }));
});
