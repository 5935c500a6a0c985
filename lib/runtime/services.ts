import type { DeadLetterBox } from "../base/dead-letter.ts";
import type { Log } from "../base/log.ts";
import type { Monitor } from "../monitor/monitor.ts";
import type { Catalog } from "./catalog.ts";
import type { SystemSettings } from "./system.ts";

/** What all plugins of one router share. It stays the same across reloads. */
export interface Services {
  readonly catalog: Catalog;
  readonly log: Log;
  readonly system: SystemSettings;
  readonly rootFolder: string;
  readonly deadLetters: DeadLetterBox;
  readonly workerId: number;
  readonly workerCount: number;
  stopRouter(): void;
  monitor(): Promise<Monitor>;
}
