// What is known of one kind of object: filled by lookups, and kept fresh by a watch.
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { type Context, ignore, messageOf } from "../../../lib/index.ts";
import type { Api, ApiList, ApiObject } from "./api.ts";
import type { MetadataSettings } from "./params.ts";

/** How soon to ask again after a failure, and after hearing that there is no such object. */
const AFTER_FAILURE_MS = 5000;
const AFTER_MISSING_MS = 60_000;
const LONGEST_WAIT_SECONDS = 30;

export interface Kind<Facts> {
  readonly plural: string;
  /** Narrows the watch to objects that are all worth remembering. */
  readonly fieldSelector?: string | undefined;
  read(object: ApiObject): Facts;
}

interface Entry<Facts> {
  /** Null if the API says that there is no such object, and undefined if it has not said. */
  readonly facts: Facts | null | undefined;
  readonly dueAt: number;
}

export class Catalogue<Facts> {
  private readonly entries: LRUCache<string, Entry<Facts>>;
  private readonly lookups = new Map<string, Promise<void>>();

  constructor(
    private readonly kind: Kind<Facts>,
    private readonly api: Api,
    private readonly settings: MetadataSettings,
    private readonly context: Context,
    private readonly onChange: () => void,
  ) {
    this.entries = new LRUCache({ max: settings.cache_size });
  }

  private pathOf(name: string, namespace?: string): string {
    return `${namespace ? `namespaces/${namespace}/` : ""}${this.kind.plural}/${name}`;
  }

  /** What is known now, however old. */
  get(name: string, namespace?: string): Facts | null | undefined {
    return this.entries.get(this.pathOf(name, namespace))?.facts;
  }

  /** Asks the API, if that is due or `anyway`. Undefined if nothing is being asked. It never fails. */
  refresh(name: string, namespace?: string, anyway = false): Promise<void> | undefined {
    const path = this.pathOf(name, namespace);
    const due = anyway || Date.now() >= (this.entries.get(path)?.dueAt ?? 0);
    if (due && !this.lookups.has(path) && this.lookups.size < this.settings.cache_size)
      this.lookups.set(
        path,
        this.lookUp(path).finally(() => this.lookups.delete(path)),
      );
    return this.lookups.get(path);
  }

  private async lookUp(path: string): Promise<void> {
    let wait = AFTER_MISSING_MS;
    try {
      const object = await this.api.get(path);
      if (object) return this.remember(path, object);
    } catch (error) {
      wait = AFTER_FAILURE_MS;
      this.warn("the Kubernetes API cannot be asked, so events go on with what is known", error);
    }
    // A deleted pod's last lines are still to be read, so what was known stays.
    const facts = this.entries.get(path)?.facts ?? (wait === AFTER_MISSING_MS ? null : undefined);
    this.entries.set(path, { facts, dueAt: Date.now() + wait });
    this.onChange();
  }

  private remember(path: string, object: ApiObject): void {
    const { cache_ttl } = this.settings;
    const dueAt = cache_ttl < 0 ? Number.POSITIVE_INFINITY : Date.now() + cache_ttl * 1000;
    this.entries.set(path, { facts: this.kind.read(object), dueAt });
    this.onChange();
  }

  /** Objects that nobody has asked about must not push out those that are in use. */
  private offer(object: ApiObject): void {
    const { entries } = this;
    const path = this.pathOf(object.metadata.name, object.metadata.namespace);
    if (this.kind.fieldSelector || entries.size < entries.max || entries.has(path)) this.remember(path, object);
  }

  /** Lists and watches until the plugin is closed. `onListed` hears of each attempt to list. */
  async follow(onListed: () => void): Promise<void> {
    const { watch_retry_interval: first, watch_retry_exponential_backoff_base: base } = this.settings;
    const { closing } = this.context;
    const { plural, fieldSelector } = this.kind;
    const selector: Record<string, string> = fieldSelector ? { fieldSelector } : {};
    // Version 0 is served from the API's cache, but knows no limit.
    const extent: Record<string, string> = fieldSelector ? { resourceVersion: "0" } : { limit: "500" };
    let resourceVersion: string | undefined;
    for (let failures = 0; !closing.aborted; ) {
      try {
        if (resourceVersion === undefined) {
          const list = await this.api.get<ApiList>(plural, { ...selector, ...extent }).finally(onListed);
          if (!list) throw new Error(`the API has no ${plural}; is kubernetes_url right?`);
          for (const object of list.items) this.offer(object);
          resourceVersion = list.metadata.resourceVersion;
        }
        for await (const notice of this.api.watch(plural, { ...selector, resourceVersion })) {
          if (notice.type === "ERROR") {
            resourceVersion = undefined;
            // The version is too old to go on from, which is routine.
            if (notice.object.code === 410) break;
            throw new Error(notice.object.message);
          }
          resourceVersion = notice.object.metadata.resourceVersion;
          if (notice.type === "ADDED" || notice.type === "MODIFIED") this.offer(notice.object);
          failures = 0;
        }
        failures = 0;
      } catch (error) {
        resourceVersion = undefined;
        failures++;
        this.warn("the Kubernetes API cannot be watched, and will be tried again", error);
      }
      const seconds = Math.min(first * base ** Math.max(0, failures - 1), LONGEST_WAIT_SECONDS);
      await sleep(seconds * 1000, undefined, { signal: closing }).catch(ignore);
    }
  }

  private warn(message: string, error: unknown): void {
    const { closing, log } = this.context;
    if (!closing.aborted) log.warnRarely(message, { kind: this.kind.plural, error: messageOf(error) });
  }
}
