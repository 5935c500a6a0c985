const [QUOTE, BACKSLASH, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\{}[]');

/** Finds where an object or array ends while its bytes are still arriving, looking at each of them once. */
export class JsonScanner {
  /** How long the value is known to be, at least. */
  size = 0;
  private depth = 0;
  private inString = false;

  /** The size of the value at `start`, or -1 if it is not whole yet. Call again with the same value and more bytes. */
  measure(view: DataView, start: number, limit: number): number {
    let at = start + this.size;
    while (at < limit) {
      const byte = view.getUint8(at++);
      if (byte === QUOTE) this.inString = !this.inString;
      else if (this.inString) at += byte === BACKSLASH ? 1 : 0;
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.depth++;
      else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --this.depth <= 0) {
        this.size = this.depth = 0;
        return at - start;
      }
    }
    this.size = at - start;
    return -1;
  }
}
