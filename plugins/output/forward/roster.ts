import { type Context, messageOf, SettingError, until } from "../../../lib/index.ts";
import type { Discovery } from "./discovery.ts";
import type { Server } from "./server.ts";
import type { ServerSettings } from "./server-params.ts";

/** How soon to look again while no server is known. */
const EAGER_SECONDS = 1;

/** The servers of the moment. One that stays on the lists keeps its connections and its record of failures. */
export class Roster {
  servers: readonly Server[] = [];
  private known = new Map<string, Server>();

  constructor(
    private readonly sources: readonly Discovery[],
    private readonly make: (address: ServerSettings) => Server,
    private readonly context: Context,
  ) {
    this.update();
    if (this.servers.length === 0 && !this.changes)
      throw new SettingError("server", "<match> needs a <server> section", "add one, or a <service_discovery>");
    for (const source of sources) {
      if (!source.interval) continue;
      context.every(source.interval, () => this.refresh(source));
      context.every(EAGER_SECONDS, () => source.servers.length === 0 && this.refresh(source));
    }
  }

  get changes(): boolean {
    return this.sources.some(({ find }) => find);
  }

  /** A source that fails keeps the servers that it last gave. */
  private async refresh(source: Discovery): Promise<void> {
    try {
      source.servers = (await source.find?.()) ?? source.servers;
      this.update();
    } catch (error) {
      this.context.log.warnRarely("service discovery failed, so its servers stay as they were", {
        error: messageOf(error),
      });
    }
  }

  async start(): Promise<void> {
    await Promise.all(this.sources.map((source) => this.refresh(source)));
  }

  private update(): void {
    const before = this.known;
    const addresses = this.sources.flatMap(({ servers }) => servers);
    const repeats = new Map<string, number>();
    this.known = new Map();
    for (const address of addresses) {
      const text = JSON.stringify(address);
      repeats.set(text, (repeats.get(text) ?? 0) + 1);
      const key = `${repeats.get(text)} ${text}`;
      this.known.set(key, before.get(key) ?? this.make(address));
      before.delete(key);
    }
    this.servers = [...this.known.values()];
    // A write under way may finish, as cutting it off would repeat its events.
    for (const server of before.values())
      until(() => !server.sending || this.context.closing.aborted).then(() => server.close());
  }
}
