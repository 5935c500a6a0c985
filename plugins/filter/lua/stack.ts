// Moves values to and from Lua through its C API. wasmoon's own conversions lose 64-bit integers, bytes and nulls, and
// are several times slower.
import { isUtf8 } from "node:buffer";
import { BadInput, Bytes, float, toText, type Value, type ValueMap, WholeFloat } from "../../../lib/index.ts";

type Call<Result = number> = (...values: (number | bigint)[]) => Result;

type Name =
  | `lua_${"absindex" | "checkstack" | "createtable" | "getmetatable" | "isinteger" | "next" | "pcallk" | "rawequal"}`
  | `lua_push${"boolean" | "cclosure" | "integer" | "lightuserdata" | "lstring" | "nil" | "number" | "value"}`
  | `lua_${"rawgeti" | "rawset" | "rawseti" | "setmetatable" | "settop" | "toboolean" | "tolstring" | "tonumberx" | "type"}`
  | "malloc"
  | "realloc";

/** What Emscripten exports. */
export type LuaApi = Record<`_${Name}`, Call> & {
  _lua_tointegerx: Call<bigint>;

  HEAPU8: Uint8Array;
  addFunction(callback: (state: number) => number, signature: string): number;
};

const [NIL, BOOLEAN, LIGHT_USERDATA, NUMBER, STRING, TABLE] = [0, 1, 2, 3, 4, 5];
const DEEPEST = 128;
const SLOTS_PER_LEVEL = 4;
const DATE_FIELDS = ["year", "month", "day", "hour", "min", "sec"];

export const REGISTRY = -1_001_000;

/** A table as `os.date("!*t")` makes it is a timestamp, as in Vector. Here that is RFC 3339 text. */
function timestampOf(fields: ValueMap): string | undefined {
  if (!DATE_FIELDS.every((name) => typeof fields.get(name) === "number")) return undefined;
  const [year = 0, month = 0, ...rest] = DATE_FIELDS.map((name) => Number(fields.get(name)));
  const fraction = String(1e9 + Number(fields.get("nanosec") ?? 0))
    .slice(1)
    .replace(/(?:000)+$/, "");
  return new Date(Date.UTC(year, month - 1, ...rest)).toISOString().replace(".000", fraction && `.${fraction}`);
}

export class Stack {
  private heap = Bytes.of("");
  private scratch: number;
  private scratchSize = 1024;

  /** `arrayMark` is the registry's number for the metatable that tells an empty array from an empty object. */
  constructor(
    private readonly api: LuaApi,
    private readonly arrayMark: bigint,
  ) {
    this.scratch = api._malloc(this.scratchSize);
  }

  /** The memory moves when it grows. */
  private get memory(): Bytes {
    if (this.heap.buffer.buffer !== this.api.HEAPU8.buffer) this.heap = Bytes.of(this.api.HEAPU8);
    return this.heap;
  }

  private makeRoom(state: number, depth: number): void {
    if (depth > DEEPEST || !this.api._lua_checkstack(state, SLOTS_PER_LEVEL))
      throw new BadInput(`tables are nested more than ${DEEPEST} deep, or one holds itself`);
  }

  private pushText(state: number, text: string | Uint8Array): void {
    if (text.length * 3 > this.scratchSize) {
      this.scratchSize = text.length * 3;
      this.scratch = this.api._realloc(this.scratch, this.scratchSize);
    }
    const { buffer } = this.memory;
    if (typeof text !== "string") buffer.set(text, this.scratch);
    const size = typeof text === "string" ? buffer.write(text, this.scratch, this.scratchSize) : text.length;
    this.api._lua_pushlstring(state, this.scratch, size);
  }

  push(state: number, value: Value, depth = 0): void {
    const { api } = this;
    if (typeof value === "string" || value instanceof Uint8Array) this.pushText(state, value);
    else if (typeof value === "boolean") api._lua_pushboolean(state, Number(value));
    else if (value === null) api._lua_pushlightuserdata(state, 0);
    else if (value instanceof WholeFloat) api._lua_pushnumber(state, value.value);
    else if (typeof value !== "object") {
      const isInteger = typeof value === "bigint" ? value < 2n ** 63n : Number.isInteger(value);
      if (isInteger) api._lua_pushinteger(state, BigInt(value));
      else api._lua_pushnumber(state, Number(value));
    } else if (Array.isArray(value)) this.pushArray(state, value, depth);
    else if (value instanceof Map) this.pushMap(state, value, depth);
    else this.pushText(state, value.data);
  }

  private pushArray(state: number, items: readonly Value[], depth: number): void {
    const { api } = this;
    this.makeRoom(state, depth);
    api._lua_createtable(state, items.length, 0);
    api._lua_rawgeti(state, REGISTRY, this.arrayMark);
    api._lua_setmetatable(state, -2);
    for (const [index, item] of items.entries()) {
      this.push(state, item, depth + 1);
      api._lua_rawseti(state, -2, BigInt(index + 1));
    }
  }

  private pushMap(state: number, map: ValueMap, depth: number): void {
    this.makeRoom(state, depth);
    this.api._lua_createtable(state, 0, map.size);
    for (const [key, item] of map) {
      this.pushText(state, key);
      this.push(state, item, depth + 1);
      this.api._lua_rawset(state, -3);
    }
  }

  /** The value at the top, which stays there. */
  read(state: number, depth = 0): Value {
    return this.readAt(state, -1, depth);
  }

  private readAt(state: number, index: number, depth: number): Value {
    const { api } = this;
    switch (api._lua_type(state, index)) {
      case STRING:
        return this.readText(state, index);
      case NUMBER: {
        if (!api._lua_isinteger(state, index)) return float(api._lua_tonumberx(state, index, 0));
        const whole = api._lua_tointegerx(state, index, 0);
        return Number.isSafeInteger(Number(whole)) ? Number(whole) : whole;
      }
      case BOOLEAN:
        return api._lua_toboolean(state, index) !== 0;
      case NIL:
      case LIGHT_USERDATA:
        return null;
      case TABLE:
        return this.readTable(state, api._lua_absindex(state, index), depth);
      default:
        throw new BadInput("an event cannot hold a function, a coroutine or userdata");
    }
  }

  private readText(state: number, index: number): string | Uint8Array {
    const start = this.api._lua_tolstring(state, index, this.scratch);
    const { memory } = this;
    const end = start + memory.view.getUint32(this.scratch, true);
    const text = memory.text(start, end);
    if (!text.includes("\ufffd") || isUtf8(memory.buffer.subarray(start, end))) return text;
    return Buffer.from(memory.buffer.subarray(start, end));
  }

  /** Lua keeps no order among keys, so they are sorted. */
  private readTable(state: number, table: number, depth: number): Value {
    const { api } = this;
    this.makeRoom(state, depth);
    const pairs: [Value, Value][] = [];
    for (api._lua_pushnil(state); api._lua_next(state, table); api._lua_settop(state, -2)) {
      pairs.push([this.readAt(state, -2, depth + 1), this.readAt(state, -1, depth + 1)]);
    }
    if (pairs.length === 0) return this.isMarked(state, table) ? [] : new Map();
    if (pairs.every(([key]) => Number.isInteger(key) && Number(key) >= 1 && Number(key) <= pairs.length))
      return pairs.sort(([a], [b]) => Number(a) - Number(b)).map(([, item]) => item);
    const fields = new Map(
      pairs.map(([key, item]) => [toText(key), item] as const).sort(([a], [b]) => (a < b ? -1 : 1)),
    );
    return timestampOf(fields) ?? fields;
  }

  private isMarked(state: number, table: number): boolean {
    const { api } = this;
    if (!api._lua_getmetatable(state, table)) return false;
    api._lua_rawgeti(state, REGISTRY, this.arrayMark);
    const marked = api._lua_rawequal(state, -1, -2) !== 0;
    api._lua_settop(state, -3);
    return marked;
  }
}
