// The `<PRI>` that starts every syslog message: a facility times eight, plus a severity.
import { BadInput, type Event, type Parser } from "../../../lib/index.ts";

const FACILITIES = [
  ..."kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp audit alert at".split(" "),
  ...Array.from({ length: 8 }, (_, number) => `local${number}`),
];
const SEVERITIES = ["emerg", "alert", "crit", "err", "warn", "notice", "info", "debug"];

const OPEN = 0x3c;
const CLOSE = 0x3e;

export class Priorities {
  /** By priority. */
  private readonly all: { readonly tag: string; readonly facility: string; readonly severity: string }[];

  constructor(prefix: string) {
    this.all = FACILITIES.flatMap((facility) =>
      SEVERITIES.map((severity) => ({ tag: `${prefix}.${facility}.${severity}`, facility, severity })),
    );
  }

  /** A `parse` that takes the tag from the priority, and leaves the rest of the message to `parser`. */
  before(parser: Parser): Parser["parse"] {
    return (text, events, _, time) => {
      const { source, start, end } = text;
      const { view } = source;
      const limit = Math.min(end, start + "<191>".length);
      let priority = 0;
      let at = start + 1;
      for (; at < limit; at++) {
        const digit = view.getUint8(at) - 0x30;
        if (digit < 0 || digit > 9) break;
        priority = priority * 10 + digit;
      }
      const isWellFormed = at > start + 1 && at < limit && view.getUint8(start) === OPEN && view.getUint8(at) === CLOSE;
      const known = isWellFormed ? this.all[priority] : undefined;
      if (!known) throw new BadInput("a syslog message must start with a priority from <0> to <191>");
      parser.parse(text.load(source, at + 1, end), events, known.tag, time);
    };
  }

  /** Puts the names that an event's tag ends in into its record. */
  naming(severityKey: string | undefined, facilityKey: string | undefined): ((event: Event) => void) | undefined {
    if (!severityKey && !facilityKey) return undefined;
    const byTag = new Map(this.all.map((priority) => [priority.tag, priority]));
    return (event) => {
      const priority = byTag.get(event.tag);
      if (priority && severityKey) event.set(severityKey, priority.severity);
      if (priority && facilityKey) event.set(facilityKey, priority.facility);
    };
  }
}
