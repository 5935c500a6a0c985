// Finds the events in a request: in its body, in a form's field or in the query.
import { unescapeBuffer } from "node:querystring";
import { BadInput, messageOf } from "../../../lib/index.ts";

declare module "node:querystring" {
  /** Percent-decoding that keeps bytes, as a form field may hold MessagePack. */
  function unescapeBuffer(text: string, plusIsSpace: boolean): Buffer;
}

export type Fields = Map<string, Buffer>;

const MOST_FIELDS = 1000;
const FORMATS = ["msgpack", "json", "ndjson"] as const;

export interface Payload {
  /** Undefined when the body is for the `<parse>` section. */
  readonly format: (typeof FORMATS)[number] | undefined;
  readonly content: Buffer;
  /** The `time` parameter. */
  readonly time: string | undefined;
}

const FORMAT_OF_TYPE = new Map<string, Payload["format"]>([
  ["application/json", "json"],
  ["application/csp-report", "json"],
  ["application/x-ndjson", "ndjson"],
  ["application/msgpack", "msgpack"],
  ["application/x-msgpack", "msgpack"],
]);

/** `text` has one character for each byte. Of two fields with one name, the last counts. */
export function parseQuery(text: string): Fields {
  const fields: Fields = new Map();
  // `querystring.parse` takes heap for every "+", which a large body could exhaust.
  for (const pair of text.split("&", MOST_FIELDS)) {
    const equals = pair.includes("=") ? pair.indexOf("=") : pair.length;
    if (pair)
      fields.set(unescapeBuffer(pair.slice(0, equals), true).toString(), unescapeBuffer(pair.slice(equals + 1), true));
  }
  return fields;
}

async function parseMultipart(body: Buffer, contentType: string): Promise<Fields> {
  const { Busboy } = await import("@fastify/busboy");
  const fields: Fields = new Map();
  return new Promise<Fields>((resolve, reject) => {
    // Taking every part for a file gives its bytes undecoded.
    const parser = new Busboy({
      headers: { "content-type": contentType },
      isPartAFile: () => true,
      limits: { parts: MOST_FIELDS },
    });
    parser.on("file", (name, stream) => {
      const chunks: Buffer[] = [];
      stream.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", reject);
      stream.on("end", () => fields.set(name, Buffer.concat(chunks)));
    });
    parser
      .on("finish", () => resolve(fields))
      .on("error", reject)
      .end(body);
  }).catch((error: unknown) => {
    throw new BadInput(`the multipart body cannot be read: ${messageOf(error)}`);
  });
}

function fromFields(query: Fields | undefined, form?: Fields): Payload {
  const field = (name: string) => form?.get(name) ?? query?.get(name);
  for (const format of FORMATS) {
    const content = field(format);
    if (content) return { format, content, time: field("time")?.toString() };
  }
  throw new BadInput(
    `send a form with a json, ndjson or msgpack field, or a body of type ${[...FORMAT_OF_TYPE.keys()].join(", ")}`,
  );
}

/** Without a `contentType`, the body is taken as it is. */
export function readPayload(
  body: Buffer,
  contentType: string | undefined,
  query: Fields | undefined,
): Payload | Promise<Payload> {
  const type =
    contentType === undefined || FORMAT_OF_TYPE.has(contentType)
      ? contentType
      : contentType.split(";", 1)[0]?.trim().toLowerCase();
  const format = FORMAT_OF_TYPE.get(type ?? "");
  if (format || contentType === undefined) return { format, content: body, time: query?.get("time")?.toString() };
  if (type === "multipart/form-data") return parseMultipart(body, contentType).then((form) => fromFields(query, form));
  return fromFields(
    query,
    type === "application/x-www-form-urlencoded" ? parseQuery(body.toString("latin1")) : undefined,
  );
}
