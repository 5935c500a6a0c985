// One unordered insert, and what its errors say of each event.
import { createRequire } from "node:module";
import { BSON, type Collection, MongoServerError } from "mongodb";
import { type Chunk, WriteFailure } from "../../../lib/index.ts";

/**
 * The wire protocol lets finished documents follow a command. The driver has no public way to send them, and would
 * have them decoded only to encode them again, at several times the cost. This is why its version is pinned.
 */
const { DocumentSequence } = createRequire(import.meta.url)("mongodb/lib/cmap/commands.js") as {
  DocumentSequence: new (field: string) => { push(forMonitoring: object, bytes: Uint8Array): void };
};

/** One event's document, as a stretch of the bytes that all of them share. */
export interface Item {
  readonly number: number;
  readonly start: number;
  readonly end: number;
  readonly hasOwnId: boolean;
}

/** Within the server's limits for a message, 48 MB and 100,000 documents, even with a last one of 16 MiB. */
const FULL_AT_BYTES = 16 << 20;
const FULL_AT_DOCUMENTS = 50_000;

const DUPLICATE_KEY = 11_000;
const UNAUTHORIZED = 13;
const INVALID_NAMESPACE = 73;
/** Overflow (of nesting), InvalidBSON and BSONObjectTooLarge fail a whole command without naming the document. */
const ABOUT_SOME_DOCUMENT = [15, 22, 10_334];
/**
 * Errors that are listed against a document, and are the server's own trouble: those of the driver specification's
 * retryable writes; then time-outs, conflicts, interruptions, missing rights and full disks.
 */
const PASSING = new Set([
  ...[6, 7, 89, 91, 134, 189, 262, 9001, 10_107, 11_600, 11_602, 13_435, 13_436],
  ...[13, 24, 50, 112, 133, 146, 8000, 11_601, 14_031],
]);

/** What to throw from `write` for an error that names no document. */
export function failureOf(error: unknown): unknown {
  if (!(error instanceof MongoServerError)) return error;
  if (error.code === INVALID_NAMESPACE) return new WriteFailure("hopeless", error.message);
  return ABOUT_SOME_DOCUMENT.includes(Number(error.code)) ? new WriteFailure("refused", error.message) : error;
}

interface WriteError {
  readonly index: number;
  readonly code: number;
  readonly errmsg?: string;
  readonly keyPattern?: object;
  readonly errInfo?: { readonly details?: object };
}

/** Throws unless each document is either stored or listed. */
async function errorsOfInsert({ db, collectionName, writeConcern }: Collection, bytes: Buffer, items: readonly Item[]) {
  const documents = new DocumentSequence("documents");
  documents.push({}, bytes.subarray(items[0]?.start, items.at(-1)?.end));
  const { w, j, wtimeoutMS: wtimeout } = writeConcern ?? {};
  const command = {
    insert: collectionName,
    documents,
    ordered: false,
    writeConcern: { w, j, wtimeout },
  };
  const reply = await db.command(command, { readPreference: "primary", ignoreUndefined: true });
  const errors: WriteError[] = reply.writeErrors ?? [];
  if (reply.writeConcernError) throw new Error(reply.writeConcernError.errmsg);
  if (w !== 0 && reply.n + errors.length !== items.length)
    throw new Error(`the server accounts for ${reply.n + errors.length} of ${items.length} documents`);
  return errors;
}

/** Whether this very document is there, as it is after an earlier try. Another with its `_id` does not count. */
async function isStored(collection: Collection, document: Buffer): Promise<boolean> {
  const id = BSON.deserialize(document, { promoteValues: false })._id;
  try {
    const stored = await collection.findOne({ _id: { $eq: id } }, { raw: true, readPreference: "primary" });
    return stored instanceof Uint8Array && Buffer.compare(stored, document) === 0;
  } catch (error) {
    if (error instanceof MongoServerError && error.code === UNAUTHORIZED) return false;
    throw error;
  }
}

async function insertOnce(collection: Collection, bytes: Buffer, items: readonly Item[], chunk: Chunk): Promise<void> {
  for (const { index, code, errmsg = "", errInfo, keyPattern = {} } of await errorsOfInsert(collection, bytes, items)) {
    const { number, start, end, hasOwnId } = items[index] as Item;
    if (code === DUPLICATE_KEY) {
      const isReplay = (!hasOwnId && "_id" in keyPattern) || (await isStored(collection, bytes.subarray(start, end)));
      if (isReplay) continue;
    }
    const details = errInfo?.details ? ` ${BSON.EJSON.stringify(errInfo.details)}` : "";
    const reason = `the server answered ${code} ${errmsg}${details}`.slice(0, 2000);
    chunk[PASSING.has(code) ? "retry" : "refuse"](number, reason);
  }
}

/** Tells the chunk which events to try again, and which are refused. */
export async function insert(
  collection: Collection,
  bytes: Buffer,
  items: readonly Item[],
  chunk: Chunk,
): Promise<void> {
  let first = 0;
  for (let next = 1; next <= items.length; next++) {
    const size = (items[next - 1] as Item).end - (items[first] as Item).start;
    if (next < items.length && size < FULL_AT_BYTES && next - first < FULL_AT_DOCUMENTS) continue;
    await insertOnce(collection, bytes, items.slice(first, next), chunk);
    first = next;
  }
}
