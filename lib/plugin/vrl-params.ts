// Parameters that hold VRL. The language is loaded only by a configuration that sets one.
import type { Param, SectionReader } from "../config/param.ts";
import { Scanner } from "../config/scanner.ts";
import type { Position } from "../config/tree.ts";
import { readList } from "../config/values.ts";
import { messageOf } from "../event/bad-input.ts";
import type { Event } from "../event/event.ts";
import { Zone } from "../lang/time/zone.ts";
import type { Program, Purpose } from "../lang/vrl/program.ts";
import { Diagnostic } from "../lang/vrl/syntax.ts";
import { hostOf, type ParamHost, param } from "./params.ts";

export interface Condition {
  /** Throws if the condition fails to give an answer. Let that through, and the event goes to `@ERROR`. */
  test(event: Event): boolean;
  /** As for a filter. */
  readonly bounded: boolean;
}

interface Source {
  readonly text: string;
  /** From a position in `text` to one that its author would know. */
  locate(position: Position): Position;
}

type Fetch = (value: string, setting: Position, host: ParamHost) => Source;

const inSetting: Fetch = (text, setting) => ({
  text,
  locate(position) {
    const written = setting.lineText.slice(setting.column - 1);
    const startsBelow = /^(?:'''|\|[+-]?)\s*$/.test(written);
    if (startsBelow || position.line > 1)
      return { ...position, file: setting.file, line: setting.line + position.line - (startsBelow ? 0 : 1) };
    const offset = written.indexOf(position.lineText);
    return offset < 0
      ? setting
      : { ...setting, column: setting.column + offset + position.column - 1, width: position.width };
  },
});

/** Several files are one program. */
function inFiles(paths: readonly string[], host: ParamHost): Source {
  const files = paths.map((name) => ({ name, text: host.readText(name) }));
  const lineCount = ({ text }: { text: string }) => text.split(/\r\n?|\n/).length;
  return {
    text: files.map(({ text }) => text).join("\n"),
    locate(position) {
      let { line } = position;
      for (const file of files) {
        if (line <= lineCount(file)) return { ...position, file: file.name, line };
        line -= lineCount(file);
      }
      return position;
    },
  };
}

async function compile(
  { text, locate }: Source,
  purpose: Purpose,
  reader: SectionReader,
): Promise<Program | undefined> {
  const { Program } = await import("../lang/vrl/program.ts");
  const scanner = new Scanner("", text);
  const report = (level: "error" | "warn", { span, message, hint }: Diagnostic) => {
    const position = scanner.position(span.start);
    const width = Math.max(1, Math.min(span.end - span.start, position.lineText.length - position.column + 1));
    reader.problems[level](locate({ ...position, width }), message, hint);
  };
  try {
    const program = await Program.compile(scanner, purpose, { zone: Zone.local, log: hostOf(reader).log });
    for (const warning of program.warnings) report("warn", warning);
    return program;
  } catch (error) {
    if (!(error instanceof Diagnostic)) throw error;
    report("error", error);
    return undefined;
  }
}

function programParam(type: string, description: string, purpose: Purpose, fetch: Fetch) {
  const declare = <Type>(plain: Param<string | undefined>): Param<Type> => ({
    info: { ...plain.info, type },
    async read(reader, name) {
      const value = await plain.read(reader, name);
      const position = reader.take(name)?.position;
      try {
        return (value && position && (await compile(fetch(value, position, hostOf(reader)), purpose, reader))) as Type;
      } catch (error) {
        reader.problems.error(position, `${name} cannot be read: ${messageOf(error)}`);
        return undefined as Type;
      }
    },
  });
  const plain = param.name(description);
  return { ...declare<Program>(plain), optional: () => declare<Program | undefined>(plain.optional()) };
}

export const vrlParam = {
  /** An expression that is true or false for an event, and changes nothing. */
  condition: (description: string): Param<Condition> & { optional(): Param<Condition | undefined> } =>
    programParam("VRL condition", description, "condition", inSetting),
  program: (description: string) => programParam("VRL", description, "remap", inSetting),
  file: (description: string) => programParam("path", description, "remap", (path, _, host) => inFiles([path], host)),
  files: (description: string) =>
    programParam("array", description, "remap", (paths, _, host) => inFiles(readList(paths), host)),
};
