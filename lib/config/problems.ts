import { closest, distance } from "fastest-levenshtein";
import type { Position } from "./tree.ts";

export interface Problem {
  readonly message: string;
  readonly position?: Position | undefined;
  readonly hint?: string | undefined;
}

/** Gathers what is wrong with a configuration, so that one run reports all of it. */
export class Problems {
  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];

  error(position: Position | undefined, message: string, hint?: string): void {
    this.errors.push({ position, message, hint });
  }

  warn(position: Position | undefined, message: string, hint?: string): void {
    this.warnings.push({ position, message, hint });
  }

  throwIfAny(): void {
    if (this.errors.length > 0) throw new ConfigError(this.errors);
  }
}

/** The configuration cannot run. The message is meant for people, and needs no stack trace. */
export class ConfigError extends Error {
  constructor(readonly problems: readonly Problem[]) {
    super(problems.map(describe).join("\n\n"));
  }
}

/** Thrown by a plugin whose settings do not fit together. It is reported at the setting or section called `setting`. */
export class SettingError extends Error {
  constructor(
    readonly setting: string,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

export function placeOf({ file, line, column }: Position): string {
  return `${file}:${line}:${column}`;
}

/** A mistake may come before anyone knows which plugin the line belongs to, so secrets are also told by their names. */
const SECRET_SETTING =
  /^(\s*\S*(?:pass(?:word|wd|phrase)?|secret|token|credentials?|(?:shared|api|sec|access)_?key)\S*\s+)\S.*/i;
const URL_PASSWORD = /(\/\/[^\s/:@]*:)[^\s/]*@/g;

export function maskSecrets(line: string): string {
  return line.replace(SECRET_SETTING, "$1xxxxxx").replace(URL_PASSWORD, "$1xxxxxx@");
}

function describe({ message, position, hint }: Problem): string {
  const lines = [`${position ? `${placeOf(position)}: ` : ""}error: ${message.replace(URL_PASSWORD, "$1xxxxxx@")}`];
  if (position) {
    const shown = maskSecrets(position.lineText);
    const indent = shown.slice(0, position.column - 1).replace(/[^\t]/g, " ");
    const number = String(position.line);
    lines.push(
      `  ${number} | ${shown}`,
      `  ${" ".repeat(number.length)} | ${indent}${"^".repeat(position.width ?? 1)}`,
    );
  }
  if (hint) lines.push(`  hint: ${hint}`);
  return lines.join("\n");
}

/** A hint that names the known word nearest to `word`, if one is near enough to be what was meant. */
export function didYouMean(word: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const nearest = known.find((name) => name.toLowerCase() === word.toLowerCase()) ?? closest(word, known);
  const near = distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 3);
  return near ? `did you mean ${nearest}?` : undefined;
}
