// Fluentd's v1 grammar: text in, a tree of sections out.
import { type Literal, prepareForEmbedded, USE_DEFAULT } from "./embedded.ts";
import type { ConfigFile, Reading } from "./files.ts";
import { BARE_VALUE, readText, readValue } from "./literals.ts";
import { Scanner, SyntaxMistake } from "./scanner.ts";
import { Section } from "./tree.ts";

const SPACING = /(?:\s|#.*)*/y;
/** Text that was copied from a web page has no-break spaces. */
const BLANKS = /[ \t\u00a0]*/y;
const LINE_END = /[ \t]*(?:#.*)?(?:\n|$)/y;
const SECTION_NAME = /\w+/y;
const BARE_NAME = /[^\s]+/y;
const BARE_ARGUMENT = /(?:[^\s>]|\s+(?=[^\s>]))*/y;
const MAX_NESTING = 64;

const plain = (literal: Literal) => (typeof literal === "string" ? literal : "");

/** Adds a file, and all that it includes, to `outer`. After a mistake, reading goes on at the next line. */
export function readDirectives(file: ConfigFile, outer: Section, reading: Reading): Promise<void> {
  return new DirectiveReader(file, outer, reading).read();
}

class DirectiveReader {
  private readonly scanner: Scanner;
  /** The sections that this file has opened and not closed, outermost first. */
  private readonly open: Section[] = [];

  constructor(
    private readonly file: ConfigFile,
    private readonly outer: Section,
    private readonly reading: Reading,
  ) {
    this.scanner = new Scanner(file.name, file.text);
  }

  private get current(): Section {
    return this.open.at(-1) ?? this.outer;
  }

  async read(): Promise<void> {
    const { scanner } = this;
    await prepareForEmbedded(scanner.text);
    for (scanner.take(SPACING); !scanner.done; scanner.take(SPACING)) {
      try {
        if (scanner.sees("</")) this.closeSection();
        else if (scanner.sees("<")) this.openSection();
        else await this.readSetting();
        if (scanner.take(LINE_END) === undefined) {
          scanner.take(BLANKS);
          throw scanner.mistake(
            scanner.at,
            "the line should end here",
            "put one thing on each line, and quotes around the whole value",
          );
        }
      } catch (error) {
        if (!(error instanceof SyntaxMistake)) throw error;
        this.reading.problems.error(error.position, error.message, error.hint);
        scanner.take(/.*/y);
      }
    }
    for (const section of this.open) this.reportUnclosed(section);
  }

  private reportUnclosed({ name, position }: Section): void {
    this.reading.problems.error(position, `<${name}> is never closed`, `add </${name}>`);
  }

  private openSection(): void {
    const { scanner } = this;
    const start = scanner.at++;
    const name = scanner.take(SECTION_NAME);
    if (!name) throw scanner.mistake(scanner.at, "a section's name should follow <", "write it as in <match app.**>");
    if (this.open.length >= MAX_NESTING)
      throw scanner.mistake(start, `sections are nested more than ${MAX_NESTING} deep`);
    scanner.take(/\s*/y);
    const argumentAt = scanner.at;
    let argument = "";
    try {
      argument = plain(readText(scanner, BARE_ARGUMENT));
      if (argument.includes("\n<") || !scanner.take(/\s*>/y)) {
        scanner.at = Math.min(argumentAt, start + scanner.position(start).lineText.trim().length);
        throw scanner.mistake(start, `<${name} lacks its >`, "end the line with >");
      }
    } finally {
      // Opened even after a mistake, so that its closing tag is not reported as a second one.
      const section = new Section(name, argument, scanner.position(start));
      this.current.sections.push(section);
      this.open.push(section);
    }
  }

  private closeSection(): void {
    const { scanner, open } = this;
    const start = scanner.at;
    scanner.at += 2;
    const name = scanner.take(SECTION_NAME) ?? "";
    const depth = open.findLastIndex((section) => section.name === name);
    if (depth < 0) {
      const unclosed = open.pop();
      const hint = unclosed ? `write </${unclosed.name}> to close line ${unclosed.position.line}` : "remove it";
      throw scanner.mistake(start, `</${name}> closes no open section`, hint);
    }
    for (const section of open.splice(depth).slice(1)) this.reportUnclosed(section);
    if (!scanner.take(/\s*>/y)) throw scanner.mistake(start, `</${name} lacks its >`, `write </${name}>`);
  }

  private async readSetting(): Promise<void> {
    const { scanner, current } = this;
    const namePosition = scanner.position();
    const name = plain(readText(scanner, BARE_NAME));
    scanner.take(BLANKS);
    const position = scanner.position();
    if (name === "@include" || (name === "include" && this.open.length === 0)) {
      for (const file of await this.reading.include(plain(readText(scanner, BARE_VALUE)), this.file, position))
        await readDirectives(file, current, this.reading);
      return;
    }
    const text = readValue(scanner);
    if (this.file.misspelt && `${name}${plain(text)}`.includes("\ufffd"))
      throw new SyntaxMistake(position, "this line is not UTF-8", "save the file as UTF-8");
    if (text === USE_DEFAULT) current.settings.delete(name);
    else current.settings.set(name, { text, position, namePosition });
  }
}
