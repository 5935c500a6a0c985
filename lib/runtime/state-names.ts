// Decides which folder holds each plugin's state, so that it finds its backlog again after the configuration is edited.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { PRIVATE_FILE, StateFolder } from "../base/state-folder.ts";
import type { Plugin } from "./plugin.ts";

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

/** Gives a folder to each plugin that has none. Nothing is made on disk. */
export function assignFolders(plugins: readonly Plugin[], stateRoot: string): void {
  const taken = new Set(plugins.map(({ folder }) => folder?.path));
  const existing = existsSync(stateRoot) ? readdirSync(stateRoot).sort() : [];
  const foldersLike = (plugin: Plugin) => {
    const base = baseName(plugin);
    return existing
      .filter((name) => name.split("~")[0] === base)
      .map((name) => join(stateRoot, name))
      .filter((path) => !taken.has(path));
  };
  const unassigned = () => plugins.filter(({ folder }) => !folder);
  const assign = (plugin: Plugin, path: string | undefined) => {
    if (path === undefined) return;
    const owner = identityOf(plugin);
    const onOpen = () => ownerOf(path) === owner || noteOwner(path, owner);
    plugin.folder = new StateFolder(path, { mode: plugin.bufferSetup?.plan.settings.dir_permission, onOpen });
    taken.add(path);
  };

  for (const plugin of unassigned()) {
    const settings = plugin.bufferSetup?.plan.settings;
    if (settings?.path && settings["@type"] !== "memory") assign(plugin, statedFolder(settings.path));
  }
  // Among plugins with one base name, the destination breaks the tie.
  for (const plugin of unassigned())
    assign(
      plugin,
      foldersLike(plugin).find((path) => ownerOf(path) === identityOf(plugin)),
    );
  // A folder that is left over goes to the one plugin that is left over. With more of either, a guess could misdeliver.
  for (const plugin of unassigned()) {
    const folders = foldersLike(plugin);
    if (folders.length === 1 && unassigned().filter((other) => baseName(other) === baseName(plugin)).length === 1)
      assign(plugin, folders[0]);
  }
  for (const plugin of unassigned()) {
    let name = baseName(plugin);
    for (let number = 2; existing.includes(name) || taken.has(join(stateRoot, name)); number++)
      name = `${baseName(plugin)}~${number}`;
    assign(plugin, join(stateRoot, name));
  }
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
export function unclaimedFolders(plugins: readonly Plugin[], stateRoot: string): string[] {
  const claimed = new Set(plugins.filter(({ bufferSetup }) => bufferSetup).map(({ folder }) => folder?.path));
  const folders = existsSync(stateRoot)
    ? readdirSync(stateRoot, { withFileTypes: true }).filter((entry) => entry.isDirectory())
    : [];
  return folders
    .map(({ name }) => join(stateRoot, name))
    .filter((path) => !claimed.has(path) && readdirSync(path).some((name) => name.endsWith(".chunk")));
}
