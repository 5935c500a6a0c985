/** Data that cannot be read. The message names the cause, and is shown to the sender or kept with the dead letter. */
export class BadInput extends Error {
  constructor(message: string) {
    // A flood of bad lines must stay cheap, and a stack trace would say nothing about the data.
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = limit;
  }
}

/** Maps and arrays may nest this deep in a record. It keeps every recursive reader far from the stack's end. */
export const MAX_DEPTH = 128;

export function tooDeep(): BadInput {
  return new BadInput(`maps and arrays are nested more than ${MAX_DEPTH} deep`);
}

/** The message of anything thrown, with the causes that Node and libraries tuck inside. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  const cause = error.cause === undefined ? "" : messageOf(error.cause);
  return error.message.includes(cause) ? error.message : `${error.message}: ${cause}`;
}

/** The start of a text from outside, fit for a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}...` : text);
}
