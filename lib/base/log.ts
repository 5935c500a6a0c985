export const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Anything that came from outside goes in a field, where it is quoted and cannot forge a line. */
export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

export interface LogSink {
  level: LogLevel;
  write(level: LogLevel, origin: string | undefined, message: string, fields: LogFields): void;
}

const QUIET_MILLISECONDS = 10_000;

/** The router's own log, as one plugin or part sees it. */
export class Log {
  private readonly repeats = new Map<string, { quietUntil: number; suppressed: number }>();

  constructor(
    private readonly sink: LogSink,
    private readonly origin?: string,
    private readonly level?: LogLevel,
  ) {}

  for(origin: string, level = this.level): Log {
    return new Log(this.sink, origin, level);
  }

  write(level: LogLevel, message: string, fields: LogFields = {}): void {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(this.level ?? this.sink.level)) return;
    this.sink.write(level, this.origin, message, fields);
  }

  trace(message: string, fields?: LogFields): void {
    this.write("trace", message, fields);
  }

  debug(message: string, fields?: LogFields): void {
    this.write("debug", message, fields);
  }

  info(message: string, fields?: LogFields): void {
    this.write("info", message, fields);
  }

  warn(message: string, fields?: LogFields): void {
    this.write("warn", message, fields);
  }

  error(message: string, fields?: LogFields): void {
    this.write("error", message, fields);
  }

  /** For what can happen to every event. `message` must be constant: it is written at most once in ten seconds. */
  warnRarely(message: string, fields: LogFields = {}): void {
    const repeat = this.repeats.get(message);
    const now = performance.now();
    if (repeat && now < repeat.quietUntil) {
      repeat.suppressed++;
      return;
    }
    this.repeats.set(message, { quietUntil: now + QUIET_MILLISECONDS, suppressed: 0 });
    this.warn(message, { ...fields, suppressed: repeat?.suppressed || undefined });
  }
}
