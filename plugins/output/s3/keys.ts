// Names objects. A chunk gets the same names on every retry and after a restart, so that its earlier upload can be found.
import { createHash } from "node:crypto";
import { hostname } from "node:os";
import {
  type Chunk,
  type Context,
  escapeHeader,
  expandPath,
  messageOf,
  SettingError,
  strftime,
  Template,
  WriteFailure,
  Zone,
} from "../../../lib/index.ts";
import type { S3Settings } from "./params.ts";

const LONGEST_KEY = 1024;
const PLACEHOLDER = /%\{([^}]+)\}/g;
/** Stands around a name while the buffer's placeholders are filled in. Their values cannot hold it. */
const MARK = "\0";
const VARYING = ["index", "time_slice", "date_slice", "hms_slice", "hex_random", "uuid_flush"];

function usualSliceFormat(seconds: number): string {
  return `%Y%m%d${seconds < 60 ? "%H%M%S" : seconds < 3600 ? "%H%M" : seconds < 86_400 ? "%H" : ""}`;
}

const digestOf = (text: string) => createHash("sha256").update(text).digest("hex");

/** In the form of version 4. */
const uuidOf = (hex: string) => hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");

export class ObjectKeys {
  /** Whether no two chunks can get the same key. */
  readonly unique: boolean;
  private readonly template: Template;
  private readonly indexed: boolean;
  private readonly metadata: (readonly [string, Template])[];
  private readonly writeSlice: (seconds: number) => string;
  private readonly writeClock: (seconds: number) => string;

  constructor(
    private readonly settings: S3Settings,
    extension: string,
    keys: Context["chunkKeys"],
  ) {
    const usual = settings.check_object
      ? "%{path}%{time_slice}_%{index}.%{file_extension}"
      : "%{path}/%{time_slice}_%{hms_slice}.%{file_extension}";
    const format = (settings.s3_object_key_format ?? usual).replaceAll("%{path}", () => settings.path);
    const fixed = new Map(Object.entries({ file_extension: extension, hostname: hostname() }));
    const templateOf = (setting: string, text: string) => {
      const marked = text.replace(PLACEHOLDER, (whole, name: string) => {
        if (VARYING.includes(name) || fixed.has(name)) return fixed.get(name) ?? MARK + name + MARK;
        const known = ["path", ...fixed.keys(), ...VARYING].join(", ");
        throw new SettingError(setting, `there is no placeholder ${whole}`, `the names are: ${known}`);
      });
      try {
        return new Template(marked, keys);
      } catch (error) {
        throw new SettingError(setting, messageOf(error));
      }
    };
    templateOf("path", settings.path);
    this.template = templateOf("s3_object_key_format", format);
    this.metadata = settings.s3_metadata.map(([name, text]) => [name, templateOf("s3_metadata", text)]);
    this.indexed = format.includes("%{index}");
    this.unique = format.includes("${chunk_id}") || format.includes("%{uuid_flush}");
    const writer = (timeFormat: string) => {
      const write = strftime(timeFormat, keys.window?.zone ?? Zone.local);
      return (seconds: number) => write({ seconds: Math.floor(seconds), nanoseconds: 0 });
    };
    this.writeSlice = writer(settings.time_slice_format ?? usualSliceFormat(keys.window?.seconds ?? 0));
    this.writeClock = writer("%H%M%S");
  }

  /** `index` counts the keys that were found taken. In a format without `%{index}`, it moves on what else can vary. */
  keyOf(chunk: Chunk, index: number): string {
    const key = this.fill(expandPath(this.template, chunk), chunk, index);
    const size = Buffer.byteLength(key);
    if (size > LONGEST_KEY)
      throw new WriteFailure("hopeless", `the object's key has ${size} bytes, and S3 allows ${LONGEST_KEY}`);
    return key;
  }

  metadataOf(chunk: Chunk, index: number): Record<string, string> {
    return Object.fromEntries(
      this.metadata.map(([name, value]) => [name, this.fill(value.expand(chunk, escapeHeader), chunk, index)]),
    );
  }

  private fill(marked: string, chunk: Chunk, index: number): string {
    const step = this.indexed ? 0 : index;
    const textOf = (name: string) => {
      if (name === "index") return this.settings.index_format(index);
      if (name === "hms_slice") return this.writeClock(chunk.createdAt + step);
      if (name === "hex_random") return digestOf(`${chunk.id} ${step}`).slice(0, this.settings.hex_random_length);
      if (name === "uuid_flush") return uuidOf(digestOf(chunk.id));
      return chunk.key.time === null ? "" : this.writeSlice(chunk.key.time);
    };
    return marked
      .split(MARK)
      .map((part, at) => (at % 2 === 0 ? part : textOf(part)))
      .join("");
  }
}
