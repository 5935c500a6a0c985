// Printing events on standard output, for the output and the filter of that name.
import type { Settings } from "../config/param.ts";
import type { Event } from "../event/event.ts";
import { Writer } from "../event/writer.ts";
import type { Context } from "./context.ts";
import { injector, injectSection } from "./inject.ts";
import { param } from "./params.ts";

export const printerParams = {
  format: param.formatter("How each event is printed.", { "@type": "stdout" }),
  inject: injectSection,
};

const NEWLINE = 10;
const MOST_UNWRITTEN = 8 << 20;

export class Printer {
  private readonly lines = new Writer();
  private readonly inject: ((event: Event) => void) | undefined;

  constructor(
    private readonly settings: Settings<typeof printerParams>,
    context: Context,
  ) {
    this.inject = settings.inject && injector(settings.inject, context);
  }

  /** Whether whoever reads standard output keeps up. */
  get keepsUp(): boolean {
    return process.stdout.writableLength < MOST_UNWRITTEN;
  }

  /** Adds the event's line, after editing the event as `<inject>` says. If that throws, nothing is added. */
  add(event: Event): void {
    const { lines } = this;
    const start = lines.length;
    try {
      this.inject?.(event);
      this.settings.format.format(event, lines);
    } catch (error) {
      lines.length = start;
      throw error;
    }
    if (lines.length === start || lines.bytes.view.getUint8(lines.length - 1) !== NEWLINE) lines.byte(NEWLINE);
  }

  /** Resolves once the system has the lines. */
  print(): Promise<void> {
    const content = this.lines.finish();
    return new Promise((resolve, reject) =>
      process.stdout.write(content, (error) => (error ? reject(error) : resolve())),
    );
  }
}
