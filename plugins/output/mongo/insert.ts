// One unordered insert, and what its errors say of each event.
import { BSON, type Collection, MongoServerError } from "mongodb";
import { type Chunk, WriteFailure } from "../../../lib/index.ts";
import type { Document } from "./documents.ts";

export interface Item {
  readonly number: number;
  readonly document: Document;
  /** Whether the record brought its `_id` along. */
  readonly ownId: boolean;
}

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
  readonly errInfo?: { readonly details?: object };
}

/**
 * Throws unless each document is either stored or listed. This is the command behind `insertMany`, which would also
 * measure every document and keep every id, at twice the cost.
 */
async function errorsOfInsert({ db, collectionName, writeConcern }: Collection, items: readonly Item[]) {
  const { w, j, wtimeoutMS: wtimeout } = writeConcern ?? {};
  const command = {
    insert: collectionName,
    documents: items.map(({ document }) => document),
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
async function isStored(collection: Collection, document: Document): Promise<boolean> {
  const id = document.get("_id");
  try {
    const stored = await collection.findOne({ _id: { $eq: id as never } }, { raw: true, readPreference: "primary" });
    return (
      stored instanceof Uint8Array && Buffer.compare(stored, BSON.serialize(new Map([["_id", id], ...document]))) === 0
    );
  } catch (error) {
    if (error instanceof MongoServerError && error.code === UNAUTHORIZED) return false;
    throw error;
  }
}

export async function insert(collection: Collection, items: readonly Item[], chunk: Chunk): Promise<void> {
  for (const { index, code, errmsg = "", errInfo } of await errorsOfInsert(collection, items)) {
    const { number, document, ownId } = items[index] as Item;
    if (code === DUPLICATE_KEY) {
      const isReplay = (!ownId && errmsg.includes(" index: _id_ ")) || (await isStored(collection, document));
      if (isReplay) continue;
    }
    const details = errInfo?.details ? ` ${BSON.EJSON.stringify(errInfo.details)}` : "";
    const reason = `the server answered ${code} ${errmsg}${details}`.slice(0, 2000);
    chunk[PASSING.has(code) ? "retry" : "refuse"](number, reason);
  }
}
