import type { Position } from "./tree.ts";

export class SyntaxMistake extends Error {
  constructor(
    readonly position: Position,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** A cursor over one file's text. */
export class Scanner {
  at = 0;
  readonly text: string;
  private readonly lineStarts = [0];

  constructor(
    readonly file: string,
    text: string,
  ) {
    this.text = text.replace(/\r\n?/g, "\n");
    for (const { index } of this.text.matchAll(/\n/g)) this.lineStarts.push(index + 1);
  }

  get done(): boolean {
    return this.at >= this.text.length;
  }

  /** `pattern` must be sticky. */
  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const taken = pattern.exec(this.text)?.[0];
    this.at += taken?.length ?? 0;
    return taken;
  }

  sees(text: string): boolean {
    return this.text.startsWith(text, this.at);
  }

  position(at = this.at): Position {
    let low = 0;
    for (let high = this.lineStarts.length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if ((this.lineStarts[middle] as number) <= at) low = middle;
      else high = middle;
    }
    const start = this.lineStarts[low] as number;
    const lineText = this.text.slice(start, (this.lineStarts[low + 1] ?? this.text.length + 1) - 1);
    return { file: this.file, line: low + 1, column: at - start + 1, lineText };
  }

  mistake(at: number, message: string, hint?: string): SyntaxMistake {
    return new SyntaxMistake(this.position(at), message, hint);
  }
}
