// Decides which folder holds each plugin's state, so that it finds its backlog again after the configuration is edited.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { PRIVATE_FILE, StateFolder } from "../base/state-folder.ts";
import type { Plugin } from "./plugin.ts";
import type { Services } from "./services.ts";

const OWNER_FILE = "owner";

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 8);
const readable = (text: string) =>
  text
    .replace(/[^A-Za-z0-9_.-]+/g, "_")
    .replace(/^[_.]+|[_.]+$/g, "")
    .slice(0, 80);

/** By `@id`; else by label, pattern and type, but not by destination: mending a wrong host must keep the backlog. */
function baseName({ id, definition, place }: Plugin): string {
  if (id) return readable(id) === id ? id : `${readable(id)}-${digest(id)}`;
  const parts = [
    place.label,
    place.section.name === "secondary" ? "secondary" : definition.kind,
    place.pattern,
    definition.type,
  ];
  return `${parts.map(readable).filter(Boolean).join("-")}-${digest(parts.join(" "))}`;
}

const identityOf = (plugin: Plugin) => digest(plugin.instances.at(-1)?.identity ?? plugin.place.section.fingerprint);

/** Fluentd reads `path` as a folder, or as a file name pattern when it holds a star. */
function statedFolder(path: string): string {
  return resolve(dirname(path), basename(path).replaceAll("*", "router"));
}

function ownerOf(folder: string): string | undefined {
  const path = join(folder, OWNER_FILE);
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

const STATE = "plugins";

/** The first worker has `root` itself, so that going from one worker to several moves nothing. */
export function workerFolder(root: string, worker: number): string {
  return worker === 0 ? root : join(root, `worker${worker}`);
}

const entriesOf = (folder: string) => (existsSync(folder) ? readdirSync(folder).sort() : []);

/** The folders under `root` of workers that no longer run, and that fall to this one. */
export function leftoverFolders(root: string, { workerId, workerCount }: Services): string[] {
  const workers = entriesOf(root).map((name) => Number(/^worker(\d+)$/.exec(name)?.[1]));
  return workers
    .filter((worker) => worker >= workerCount && worker % workerCount === workerId)
    .map((worker) => workerFolder(root, worker));
}

/** Finds, among the folders in `stateRoot` that are not `taken`, the one that each plugin had. */
function findFolders(
  plugins: readonly Plugin[],
  stateRoot: string,
  taken: ReadonlySet<string | undefined>,
): Map<Plugin, string> {
  const free = new Set(
    entriesOf(stateRoot)
      .map((name) => join(stateRoot, name))
      .filter((path) => !taken.has(path)),
  );
  const found = new Map<Plugin, string>();
  const bases = new Map(plugins.map((plugin) => [plugin, baseName(plugin)]));
  const foldersLike = (plugin: Plugin) =>
    [...free].filter((path) => basename(path).split("~")[0] === bases.get(plugin));
  const take = (plugin: Plugin, path: string | undefined) => path && free.delete(path) && found.set(plugin, path);
  // Among plugins with one base name, the destination breaks the tie.
  for (const plugin of plugins)
    take(
      plugin,
      foldersLike(plugin).find((path) => ownerOf(path) === identityOf(plugin)),
    );
  // A folder that is left over goes to the one plugin that is left over. With more of either, a guess could misdeliver.
  const rest = plugins.filter((plugin) => !found.has(plugin));
  for (const plugin of rest) {
    const folders = foldersLike(plugin);
    if (folders.length === 1 && rest.filter((other) => bases.get(other) === bases.get(plugin)).length === 1)
      take(plugin, folders[0]);
  }
  return found;
}

/** The folder that the plugin has opened in another worker, if it has yet. */
export function folderInWorker(plugin: Plugin, { rootFolder }: Services, worker: number): string | undefined {
  const folder = findFolders([plugin], join(workerFolder(rootFolder, worker), STATE), new Set()).get(plugin);
  return folder !== undefined && ownerOf(folder) === identityOf(plugin) ? folder : undefined;
}

function statedFolderOf({ bufferSetup }: Plugin): string | undefined {
  const settings = bufferSetup?.plan.settings;
  return settings?.path && settings["@type"] !== "memory" ? statedFolder(settings.path) : undefined;
}

/** Gives a folder to each plugin that has none. Nothing is made on disk. */
export function assignFolders(plugins: readonly Plugin[], services: Services): void {
  const { rootFolder, workerId } = services;
  const stateRoot = join(workerFolder(rootFolder, workerId), STATE);
  const taken = new Set(plugins.map(({ folder }) => folder?.path));
  const unassigned = plugins.filter(({ folder }) => !folder);
  const named = unassigned.filter((plugin) => !statedFolderOf(plugin));
  const found = findFolders(named, stateRoot, taken);
  const foundElsewhere = leftoverFolders(rootFolder, services).map((root) =>
    findFolders(named, join(root, STATE), taken),
  );
  const newFolder = (plugin: Plugin) => {
    const base = join(stateRoot, baseName(plugin));
    let path = base;
    for (let number = 2; taken.has(path) || existsSync(path); number++) path = `${base}~${number}`;
    return path;
  };
  for (const plugin of unassigned) {
    const stated = statedFolderOf(plugin);
    const path = stated ? workerFolder(stated, workerId) : (found.get(plugin) ?? newFolder(plugin));
    plugin.folder = folderOf(plugin, path);
    plugin.leftovers = stated
      ? leftoverFolders(stated, services)
      : foundElsewhere.flatMap((folders) => folders.get(plugin) ?? []);
    taken.add(path);
  }
}

function folderOf(plugin: Plugin, path: string): StateFolder {
  const owner = identityOf(plugin);
  const onOpen = () => ownerOf(path) === owner || noteOwner(path, owner);
  return new StateFolder(path, { mode: plugin.bufferSetup?.plan.settings.dir_permission, onOpen });
}

function noteOwner(folder: string, owner: string): void {
  try {
    writeFileSync(join(folder, OWNER_FILE), owner, { mode: PRIVATE_FILE });
  } catch (error) {
    // On a full disk the router must still start, as only flushing makes room.
    if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
  }
}

/** Folders that hold chunks and belong to no plugin. They are reported, and never removed. */
export function unclaimedFolders(plugins: readonly Plugin[], services: Services): string[] {
  const claimed = new Set(plugins.filter(({ bufferSetup }) => bufferSetup).map(({ folder }) => folder?.path));
  const roots = [
    workerFolder(services.rootFolder, services.workerId),
    ...leftoverFolders(services.rootFolder, services),
  ];
  const folders = roots.flatMap((root) => entriesOf(join(root, STATE)).map((name) => join(root, STATE, name)));
  return folders.filter(
    (path) =>
      !claimed.has(path) && statSync(path).isDirectory() && entriesOf(path).some((name) => name.endsWith(".chunk")),
  );
}
