import Koa from "koa";
import {
  auth,
  authSections,
  BadInput,
  type Context,
  checkTag,
  defineInput,
  HttpServer,
  messageOf,
  now,
  param,
  peerAddress,
  readBody,
  SettingError,
  type Settings,
  serverParams,
  TooLarge,
  timeFromEpoch,
} from "../../../lib/index.ts";
import { cors } from "./cors.ts";
import { TakenRequests } from "./idempotency.ts";
import { type Fields, type Payload, parseQuery, readPayload } from "./payload.ts";
import { parseSection, recordDecoder } from "./records.ts";

const params = {
  ...serverParams(9880),
  body_size_limit: param.size("A larger body is answered with 413.").default("32m"),
  decompression_size_limit: param.size("The same, after decompression.").default("256m"),
  keepalive_timeout: param.duration("How long an idle connection stays open.").default(10),
  add_http_headers: param.boolean("Adds each header to the record, as `HTTP_NAME`.").default(false),
  add_query_params: param.boolean("Adds each query parameter to the record, as `QUERY_NAME`.").default(false),
  add_remote_addr: param
    .boolean("Adds `REMOTE_ADDR`: the first address in `X-Forwarded-For`, or else the peer's.")
    .default(false),
  add_tag_prefix: param.name("Goes before the tag that the path gives.").optional(),
  cors_allow_origins: param.list("The origins whose pages may post. Each may hold one `*`.").optional(),
  cors_allow_credentials: param.boolean("Lets those pages send credentials.").default(false),
  respond_with_empty_img: param.boolean("Answers with a GIF of one pixel.").default(false),
  use_204_response: param.boolean("Answers 204 in place of 200.").default(false),
  dump_error_log: param.boolean("Logs refused requests.").default(true),
  auth: authSections,
  parse: parseSection,
};

type HttpSettings = Settings<typeof params>;

const EMPTY_GIF = Buffer.from("R0lGODlhAQABAID/AP///wAAACwAAAAAAQABAAACAkQBADs=", "base64");
const EMPTY_TEXT = ["Content-Type", "text/plain", "Content-Length", "0"];

export default defineInput({
  type: "http",
  summary: "Takes events that are posted over HTTP. The path is the tag, and the answer comes once they are safe.",
  params,
  open(settings, context) {
    const { cors_allow_origins: origins, cors_allow_credentials: credentials } = settings;
    if (credentials && (!origins || origins.includes("*"))) {
      throw new SettingError(
        "cors_allow_credentials",
        "credentials can be allowed only for named origins",
        "list them in cors_allow_origins",
      );
    }
    const app = new Koa();
    if (origins) app.use(cors(origins, credentials));
    if (settings.auth.length > 0) app.use(auth(settings.auth, context.log));
    app.use(receiver(settings, context));
    return new HttpServer(settings, context.log, app);
  },
});

function receiver(settings: HttpSettings, context: Context): Koa.Middleware {
  const { router, log } = context;
  const decode = recordDecoder(settings.parse);
  const requests = new TakenRequests(context);
  const take = (payload: Payload, tag: string, extras: Map<string, string> | undefined) => {
    const { events } = router;
    const mark = events.mark();
    try {
      decode(payload, events, tag, payload.time === undefined ? undefined : statedTime(payload.time));
      if (extras) events.edit(mark, (event) => event.merge(extras));
    } catch (error) {
      events.rewind(mark);
      throw error;
    }
    return router.submit();
  };
  return async (ctx) => {
    const request = ctx.req;
    try {
      const [path, query] = splitUrl(request.url ?? "");
      if (request.method === "GET" || request.method === "HEAD" || request.method === "OPTIONS")
        return answerProbe(ctx, query);
      const tag = tagOf(path, settings.add_tag_prefix);
      if (!router.admits(tag)) return refuse(ctx, 503, "a buffer for this tag is full; try again later");
      const busy = router.ready(tag);
      if (busy) await busy;
      const body = await readBody(request, settings);
      const reading = readPayload(
        body,
        settings.parse.parser ? undefined : (request.headers["content-type"] ?? ""),
        query,
      );
      const payload = reading instanceof Promise ? await reading : reading;
      const extras = extrasOf(ctx, query, settings);
      const key = request.headers["idempotency-key"];
      await (key
        ? requests.once(String(key), request.url ?? "", body, () => take(payload, tag, extras))
        : take(payload, tag, extras));
      accept(ctx, settings);
    } catch (error) {
      const status = error instanceof TooLarge ? 413 : error instanceof BadInput ? 400 : 500;
      if (settings.dump_error_log)
        log.warnRarely("a request is refused", { status, peer: peerAddress(request.socket), reason: messageOf(error) });
      refuse(ctx, status, status === 500 ? "the events could not be stored" : messageOf(error));
    }
  };
}

function splitUrl(url: string): [path: string, query: Fields | undefined] {
  const mark = url.indexOf("?");
  const path = mark < 0 ? url : url.slice(0, mark);
  return [
    path.startsWith("/") ? path : path.replace(/^\w+:\/\/[^/]*/, ""),
    mark < 0 ? undefined : parseQuery(url.slice(mark + 1)),
  ];
}

function tagOf(path: string, prefix: string | undefined): string {
  let end = path.length;
  while (end > 1 && path[end - 1] === "/") end--;
  const tag = path.slice(1, end).replaceAll("/", ".");
  return checkTag(prefix ? `${prefix}.${tag}` : tag);
}

function statedTime(text: string) {
  const time = timeFromEpoch(text);
  if (!time)
    throw new BadInput(
      `the time parameter must be a number of seconds since 1970, not ${JSON.stringify(text.slice(0, 40))}`,
    );
  return time.seconds === 0 && time.nanoseconds === 0 ? now() : time;
}

const asKey = (prefix: string, name: string) => prefix + name.toUpperCase().replaceAll("-", "_");

function extrasOf(
  ctx: Koa.Context,
  query: Fields | undefined,
  settings: HttpSettings,
): Map<string, string> | undefined {
  if (!settings.add_http_headers && !settings.add_query_params && !settings.add_remote_addr) return undefined;
  const extras = new Map<string, string>();
  if (settings.add_http_headers)
    for (const [name, value] of Object.entries(ctx.req.headers)) extras.set(asKey("HTTP_", name), String(value));
  if (settings.add_query_params)
    for (const [name, value] of query ?? []) extras.set(asKey("QUERY_", name), value.toString());
  if (settings.add_remote_addr)
    extras.set("REMOTE_ADDR", ctx.get("x-forwarded-for").split(",")[0]?.trim() || peerAddress(ctx.req.socket));
  return extras;
}

/** Load balancers ask with GET. A GET that carries events would get a 200 that means nothing, so it is refused. */
function answerProbe(ctx: Koa.Context, query: Fields | undefined): void {
  if (ctx.method === "OPTIONS") refuse(ctx, 403, "cors_allow_origins is not set");
  else if (["json", "ndjson", "msgpack"].some((name) => query?.has(name)))
    throw new BadInput("events must be sent with POST or PUT");
  else ctx.body = "";
}

function accept(ctx: Koa.Context, settings: HttpSettings): void {
  if (settings.respond_with_empty_img) {
    ctx.type = "image/gif";
    ctx.body = EMPTY_GIF;
    return;
  }
  // Written directly: koa's general way to answer costs more than all the routing of a small event.
  ctx.respond = false;
  ctx.res.sendDate = false;
  if (settings.use_204_response) ctx.res.writeHead(204).end();
  else ctx.res.writeHead(200, EMPTY_TEXT).end();
}

function refuse(ctx: Koa.Context, status: number, reason: string): void {
  ctx.status = status;
  ctx.type = "text/plain";
  ctx.set("X-Content-Type-Options", "nosniff");
  if (status === 503) ctx.set("Retry-After", "1");
  ctx.body = `${status} ${ctx.message}\n${reason}\n`;
}
