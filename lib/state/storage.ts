// `<storage>`: a few values in a JSON file, in the place and the form that Fluentd keeps them.
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PRIVATE_FILE } from "../base/state-folder.ts";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Context } from "../plugin/context.ts";

const storageParams = {
  usage: param.name("Becomes part of the file's name under `root_dir`.").argument().optional(),
  "@type": param.choice("The kind of storage.", ["local"]).default("local").alias("type"),
  path: param
    .name("A file that exists or ends in `.json`, or else a folder. By default, a file under `root_dir`.")
    .optional(),
  persistent: param.boolean("Writes the file after every change.").default(false),
  autosave: param.boolean("Writes it at intervals.").default(true),
  autosave_interval: param.duration("The time between those.").default(1),
  save_at_shutdown: param.boolean("Writes it at stop.").default(true),
  mode: param.mode("The file's mode; 0600 by default.").optional(),
  dir_mode: param.mode("The mode of a folder that is made for it.").optional(),
  pretty_print: param.boolean("Indents the JSON.").default(false),
};

export const storageSection = param.section("Where the plugin keeps its place between runs.", storageParams);

type Values = Record<string, unknown>;

export class Storage {
  private values: Values = {};
  private path = "";
  private changed = false;
  private saving: Promise<void> | undefined;

  /** `usualName` is the plugin's own argument, for the file that Fluentd makes where no `<storage>` is stated. */
  constructor(
    private readonly settings: Settings<typeof storageParams>,
    private readonly context: Context,
    private readonly usualName?: string,
  ) {
    if (settings.path) context.claim("path", settings.path);
    if (settings.autosave && !settings.persistent) context.every(settings.autosave_interval, () => this.save());
  }

  private locate(): string {
    const { settings, context } = this;
    const { path, usage } = settings;
    if (path) {
      const isFile = statSync(path, { throwIfNoEntry: false })?.isFile() ?? path.endsWith(".json");
      if (!isFile) return join(path, `worker${context.workerId}`, "storage.json");
      return context.workerIndex === 0 ? path : `${path}.worker${context.workerId}`;
    }
    const folder = context.fluentdFolder() ?? context.stateFolder().path;
    const fileOf = (name?: string) => join(folder, name ? `storage.${name}.json` : "storage.json");
    return [fileOf(usage), fileOf(usage ?? this.usualName)].find(existsSync) ?? fileOf(usage);
  }

  /** Call it in `start`. */
  load(): Readonly<Values> {
    this.path = this.locate();
    // `trim` also takes a byte order mark off.
    const text = existsSync(this.path) ? readFileSync(this.path, "utf8").trim() : "";
    try {
      if (text && !text.startsWith("{")) throw new Error("it is not a JSON object");
      this.values = JSON.parse(text || "{}");
    } catch (error) {
      throw new Error(`the storage file ${this.path} cannot be read; mend or remove it`, { cause: error });
    }
    return this.values;
  }

  set(key: string, value: string | number): void {
    this.values[key] = value;
    this.changed = true;
    if (this.settings.persistent) this.save();
  }

  private save(): Promise<void> {
    this.saving ??= this.writeWhileChanged().finally(() => {
      this.saving = undefined;
    });
    return this.saving;
  }

  private async writeWhileChanged(): Promise<void> {
    const { settings, context, path } = this;
    try {
      while (this.changed) {
        this.changed = false;
        const text = JSON.stringify(this.values, undefined, settings.pretty_print ? 2 : 0);
        await mkdir(dirname(path), { recursive: true, mode: settings.dir_mode ?? context.folderMode });
        await writeFile(`${path}.new`, text, { mode: settings.mode ?? PRIVATE_FILE, flush: true });
        await rename(`${path}.new`, path);
      }
    } catch (error) {
      this.changed = true;
      context.log.warnRarely("the storage file cannot be written", { path, error: messageOf(error) });
    }
  }

  async close(): Promise<void> {
    await this.saving;
    if (this.settings.save_at_shutdown || this.settings.persistent) await this.save();
  }
}
