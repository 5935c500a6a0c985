import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  BadInput,
  type BatchWriter,
  defineInput,
  entryEditor,
  entryParams,
  ignore,
  messageOf,
  pack,
  param,
  parseJson,
  Storage,
  spanOf,
  storageSection,
  toText,
} from "../../../lib/index.ts";
import { type Entry, ExportReader, textOf } from "./export-format.ts";

const LONGEST_WAIT_SECONDS = 60;
/** Stands for a cursor where the journal is to be read from its start. */
const HEAD = "";
const ONLY_STRIP = {
  field_map: new Map<string, string[]>(),
  field_map_strict: false,
  fields_strip_underscores: true,
  fields_lowercase: false,
};

/** To journalctl, matches of one field are alternatives, those of different fields must all hold, and `+` means or. */
function readMatches(text: string): string[] {
  const stated = [parseJson(text)].flat();
  const alternatives = stated.map((fields) => {
    if (!(fields instanceof Map)) throw new BadInput('it must be an array of objects, such as [{"PRIORITY": [0, 1]}]');
    return [...fields].flatMap(([name, values]) => {
      if (!/^\w+$/.test(name)) throw new BadInput(`${name} is not the name of a journal field`);
      return [values].flat().map((value) => `${name.toUpperCase()}=${toText(value)}`);
    });
  });
  return alternatives
    .filter((matches) => matches.length > 0)
    .flatMap((matches, i) => (i ? ["+", ...matches] : matches));
}

function addEntry(entry: Entry, events: BatchWriter, tag: string): void {
  const microseconds = Number(textOf(entry, "__REALTIME_TIMESTAMP"));
  const out = events.begin();
  const header = pack.openHeader(out);
  let pairs = 0;
  for (const [name, { source, start, end }] of entry) {
    // These say where the entry is in the journal, and are no part of it.
    if (name.startsWith("__")) continue;
    pack.packString(out, name);
    pack.packStringBytes(out, source, start, end);
    pairs++;
  }
  pack.closeMap(out, header, pairs);
  events.commit(tag, { seconds: Math.floor(microseconds / 1e6), nanoseconds: (microseconds % 1e6) * 1000 });
}

/** Runs journalctl, and yields what it prints. Throws with its own words if it fails. */
async function* journalctl(args: string[], signal: AbortSignal): AsyncGenerator<Buffer> {
  const child = spawn("journalctl", ["--output=export", "--all", "--merge", "--quiet", ...args], {
    stdio: ["ignore", "pipe", "pipe"],
    signal,
  });
  const closed = once(child, "close");
  closed.catch(ignore);
  let complaint = "";
  child.stderr.on("data", (text) => {
    complaint = `${complaint}${text}`.slice(-500);
  });
  try {
    yield* child.stdout;
    const [code] = await closed;
    if (code !== 0) throw new Error(complaint.trim() || `journalctl ended with ${code ?? child.signalCode}`);
  } finally {
    child.kill();
  }
}

export default defineInput({
  type: "systemd",
  summary: "Follows the systemd journal, through `journalctl`.",
  params: {
    tag: param.name("The events' tag."),
    path: param.name("The journal's folder.").default("/var/log/journal"),
    matches: param
      .custom(
        "json",
        "An array of objects, one of which must hold: each of its fields has the value, or one of an array of values.",
        readMatches,
      )
      .alias("filters")
      .default("[]"),
    read_from_head: param
      .boolean("Without a stored cursor, reads the whole journal, not only what is new.")
      .default(false),
    storage: storageSection,
    pos_file: param.name("Where the plugin's first versions kept the cursor. Read if the storage has none.").optional(),
    strip_underscores: param
      .boolean("The first versions' way to take leading underscores off names. Overrules `<entry>`.")
      .default(false),
    entry: param.section("Renames fields.", entryParams),
  },
  open(settings, context) {
    // There is one journal, so one worker reads it.
    if (context.workerIndex > 0) return {};
    const { tag, matches, pos_file } = settings;
    const { router, closing, log } = context;
    const storage = new Storage(settings.storage, context, "positions");
    const edit = entryEditor(settings.strip_underscores ? ONLY_STRIP : settings.entry);
    const folder = `--directory=${settings.path}`;
    /** The last entry that has its receipt. */
    let cursor: string | undefined;
    let running: Promise<void> | undefined;

    function moveTo(next: string): void {
      cursor = next;
      storage.set("journal", next);
    }

    /** Without a cursor, the journal's present end is noted, so that nothing after it is missed across a restart. */
    async function findStart(): Promise<string> {
      if (cursor !== undefined || settings.read_from_head) return cursor ?? HEAD;
      const reader = new ExportReader();
      let last = HEAD;
      for await (const piece of journalctl([folder, "--lines=1"], closing)) {
        reader.read(piece, (entry) => {
          last = textOf(entry, "__CURSOR");
        });
      }
      moveTo(last);
      return last;
    }

    async function follow(): Promise<void> {
      const from = await findStart();
      // Some versions' --after-cursor skips an entry even if the cursor's own is gone, or does not match.
      const args = [folder, "--follow", "--no-tail", ...(from ? [`--cursor=${from}`] : []), "--", ...matches];
      const reader = new ExportReader();
      const failed = new AbortController();
      let receipts: Promise<unknown> = Promise.resolve();
      try {
        for await (const piece of journalctl(args, AbortSignal.any([closing, failed.signal]))) {
          await router.ready(tag);
          const mark = router.events.mark();
          let last: string | undefined;
          reader.read(piece, (entry) => {
            last = textOf(entry, "__CURSOR");
            if (last === from) return;
            try {
              addEntry(entry, router.events, tag);
            } catch (error) {
              context.rejectUnparsed(tag, entry.get("MESSAGE") ?? spanOf(last), messageOf(error));
            }
          });
          if (last === undefined) continue;
          if (edit) router.events.edit(mark, edit);
          // The cursor never passes events without a receipt: after a failure, they are read again.
          receipts = Promise.all([receipts, router.submit()]).then(() => moveTo(last as string));
          receipts.catch(() => failed.abort());
        }
      } finally {
        await receipts;
      }
    }

    async function run(): Promise<void> {
      for (let wait = 1; !closing.aborted; wait = Math.min(wait * 2, LONGEST_WAIT_SECONDS)) {
        const before = cursor;
        await follow().catch((error: unknown) => {
          if (closing.aborted) return;
          log.warnRarely("the journal cannot be read, and will be tried again", { error: messageOf(error) });
          if (/seek to cursor/.test(messageOf(error))) cursor = undefined;
        });
        if (cursor !== before) wait = 1;
        await sleep(wait * 1000, undefined, { signal: closing }).catch(ignore);
      }
    }

    return {
      identity: [settings.path, tag, ...matches].join(" "),
      async start() {
        const { journal } = storage.load();
        if (typeof journal === "string") cursor = journal;
        else if (pos_file && existsSync(pos_file)) cursor = readFileSync(pos_file, "utf8").trim() || undefined;
        // A failure is met again, and reported, by `run`.
        await findStart().catch(ignore);
        running = run();
      },
      async close() {
        await running;
        await storage.close();
      },
    };
  },
});
