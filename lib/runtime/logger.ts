import type { LogFields, LogLevel, LogSink } from "../base/log.ts";
import { type EventTime, now } from "../event/time.ts";
import { strftime } from "../lang/time/strftime.ts";
import { Zone } from "../lang/time/zone.ts";

export interface LogStyle {
  readonly format: "text" | "json";
  readonly time_format: string;
}

export const DEFAULT_LOG_STYLE: LogStyle = { format: "text", time_format: "%Y-%m-%d %H:%M:%S %z" };

/** Writes the router's own log, in Fluentd's line format or as JSON. */
export class Logger implements LogSink {
  level: LogLevel = "info";
  /** Also gets each line, to route it as an event. */
  listener: ((level: LogLevel, time: EventTime, record: LogFields) => void) | undefined;
  private json = false;
  private writeTime = strftime(DEFAULT_LOG_STYLE.time_format, Zone.local);

  constructor(
    public output: (line: string) => void,
    private readonly workerId: number,
  ) {}

  restyle({ format, time_format }: LogStyle): void {
    this.json = format === "json";
    this.writeTime = strftime(time_format, Zone.local);
  }

  write(level: LogLevel, origin: string | undefined, message: string, fields: LogFields): void {
    const time = now();
    const stamp = this.writeTime(time);
    const stated = Object.entries(fields).filter(([, value]) => value !== undefined);
    const record = Object.fromEntries(stated);
    const text = `${origin ? `[${origin}] ` : ""}${message}${stated.map(([name, value]) => ` ${name}=${JSON.stringify(value)}`).join("")}`;
    if (this.json)
      this.output(
        `${JSON.stringify({ time: stamp, level, message, plugin_id: origin, ...record, worker_id: this.workerId })}\n`,
      );
    else this.output(`${stamp} [${level}]: #${this.workerId} ${text}\n`);
    this.listener?.(level, time, { ...record, message: text });
  }
}
