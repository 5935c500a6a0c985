import Koa from "koa";
import {
  auth,
  authSections,
  BadInput,
  type Context,
  checkTag,
  defineInput,
  HttpServer,
  loadOtlp,
  messageOf,
  now,
  param,
  peerAddress,
  readBody,
  type Settings,
  serverParams,
  TooLarge,
} from "../../../lib/index.ts";
import { addLogs, addSpans } from "./logs-and-spans.ts";
import { addMetrics } from "./metrics.ts";
import type { Sink } from "./values.ts";

const { CONTENT_TYPES, decode, encode } = await loadOtlp();

type Encoding = keyof typeof CONTENT_TYPES;
type Reader = (encoding: Encoding, body: Buffer, sink: Sink) => void;

const READERS = new Map<string, Reader>([
  ["logs", (encoding, body, sink) => addLogs(decode("LogsRequest", encoding, body), sink)],
  ["metrics", (encoding, body, sink) => addMetrics(decode("MetricsRequest", encoding, body), sink)],
  ["traces", (encoding, body, sink) => addSpans(decode("SpansRequest", encoding, body), sink)],
]);

const params = {
  ...serverParams(4318),
  tag: param.name("Events get this tag, and then `.logs`, `.metrics` or `.traces`.").map(checkTag).default("otel"),
  body_size_limit: param.size("A larger body is answered with 413.").default("32m"),
  decompression_size_limit: param
    .size("The same, after decompression, and for the events that it makes.")
    .default("64m"),
  keepalive_timeout: param.duration("How long an idle connection stays open.").default(10),
  auth: authSections,
};

/** Each record repeats its resource, so a small body can make a great deal. All of a request is taken, or none. */
function take(fill: (sink: Sink) => void, tag: string, limit: number, { router, counters }: Context) {
  const { events } = router;
  const mark = events.mark();
  const arrival = now();
  const skipped: string[] = [];
  try {
    fill({
      now: arrival,
      skip: (reason) => skipped.push(reason),
      add(time, record) {
        // The record keeps a time that an event cannot carry.
        events.add(tag, time.seconds < 2 ** 32 ? time : arrival, record);
        if (events.size - mark.size > limit)
          throw new TooLarge(`the events are over decompression_size_limit (${limit} bytes)`);
      },
    });
  } catch (error) {
    events.rewind(mark);
    throw error;
  }
  for (const reason of skipped) counters.drop(reason, 1);
  return router.submit();
}

function receiver(settings: Settings<typeof params>, context: Context): Koa.Middleware {
  const { router, log } = context;
  return async (ctx) => {
    const type = ctx.request.type.trim().toLowerCase();
    const encoding = type === CONTENT_TYPES.json ? "json" : "protobuf";
    /** Without a message, a `Status` is as empty as the answer to a success. */
    const answer = (status: number, message?: string) => {
      ctx.status = status;
      ctx.set("Content-Type", CONTENT_TYPES[encoding]);
      if (status === 503) ctx.set("Retry-After", "1");
      if (status === 405) ctx.set("Allow", "POST");
      ctx.body = encode("Status", encoding, { message });
    };
    const signal = /^\/v1\/(\w+)$/.exec(ctx.path)?.[1] ?? "";
    const read = READERS.get(signal);
    if (!read) return answer(404, "the paths are /v1/logs, /v1/metrics and /v1/traces");
    if (ctx.method !== "POST") return answer(405, "the method must be POST");
    if (type !== CONTENT_TYPES[encoding])
      return answer(415, `the content type must be ${Object.values(CONTENT_TYPES).join(" or ")}`);
    const tag = `${settings.tag}.${signal}`;
    if (!router.admits(tag)) return answer(503, "a buffer for this tag is full; try again later");
    try {
      await router.ready(tag);
      const body = await readBody(ctx.req, settings);
      await take((sink) => read(encoding, body, sink), tag, settings.decompression_size_limit, context);
      answer(200);
    } catch (error) {
      // A sender tries again after a 503, and never after a 500.
      const status = error instanceof TooLarge ? 413 : error instanceof BadInput ? 400 : 503;
      log.warnRarely("a request is refused", { status, peer: peerAddress(ctx.req.socket), reason: messageOf(error) });
      answer(status, status === 503 ? "the events could not be stored" : messageOf(error));
    }
  };
}

export default defineInput({
  type: "opentelemetry",
  summary:
    "Takes logs, metrics and traces as OTLP over HTTP, in protobuf or JSON. The answer comes once they are safe.",
  params,
  open(settings, context) {
    const app = new Koa();
    if (settings.auth.length > 0) app.use(auth(settings.auth, context.log));
    app.use(receiver(settings, context));
    return new HttpServer(settings, context.log, app);
  },
});
