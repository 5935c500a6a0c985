import { expect, test } from "vitest";
import { faultProxy } from "../support/fault-proxy.js";
import { post } from "../support/peers.js";
import { CAPTURE, PROBE, startRouter } from "../support/router.js";
import { eventually, freePort, HOST } from "../support/scratch.js";

const receiving = (port) => `<source>\n@type http\nbind ${HOST}\nport ${port}\n</source>\n${CAPTURE}`;

test("lost answers cause no duplicate between two routers, though both are restarted", async () => {
  const port = await freePort();
  const proxy = Object.assign(await faultProxy(port), { mode: "deaf" });
  const sending = `${PROBE}<match **>\n@type http\nendpoint http://${HOST}:${proxy.port}/app\n<buffer>\nflush_mode immediate\nretry_wait 0.01\n</buffer>\n</match>`;
  const [receiver, sender] = [await startRouter(receiving(port)), await startRouter(sending)];
  await sender.emit("app", [{ n: 1 }, { n: 2 }]);
  await eventually(() => expect(proxy.cuts).toBeGreaterThan(1));
  await sender.stop();
  await receiver.stop();
  proxy.mode = "pass";
  const nextReceiver = await startRouter(receiving(port), receiver);
  await (await startRouter(sending, sender)).emit("app", { n: 3 });
  await eventually(() => expect(nextReceiver.records()).toEqual([{ n: 3 }]));
  expect(receiver.records()).toEqual([{ n: 1 }, { n: 2 }]);
});

test("a key that comes again with another body, or after a refusal, is a new request", async () => {
  const port = await freePort();
  const router = await startRouter(receiving(port));
  const send = async (body) =>
    (await post(port, "/app", body, { "content-type": "application/json", "idempotency-key": "k" })).status;
  expect([await send("{"), await send("{"), await send({ n: 1 }), await send({ n: 2 }), await send({ n: 1 })]).toEqual([
    400, 400, 200, 200, 200,
  ]);
  expect(router.records()).toEqual([{ n: 1 }, { n: 2 }]);
});
