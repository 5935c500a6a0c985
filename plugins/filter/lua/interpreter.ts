// One Lua interpreter, with a script loaded, that can go back to how it was just after loading.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LuaFactory } from "wasmoon";
import { BadInput, toText, type Value, withinSeconds } from "../../../lib/index.ts";
import { type LuaApi, REGISTRY, Stack } from "./stack.ts";

export interface Script {
  readonly source: string;
  readonly searchDirs: readonly string[];
  /** By the name of its setting, each hook's code: a function's name, or a function. */
  readonly hooks: ReadonlyMap<string, string>;
}

/** For whatever does not run on an event, where the router's own watchdog applies. */
export const HOOK_SECONDS = 5;

/** The interpreter has no real files, so `require` asks the router for a module's text. */
const PRELUDE = `
local read_module = read_module
_G.read_module, os.exit = nil, nil
table.insert(package.searchers, 2, function(name)
  local text = read_module(name)
  if not text then return "no such file in search_dirs" end
  return assert(load(text, "@" .. name .. ".lua"))
end)`;

export class Interpreter {
  /** Set during a call. If it is still set afterwards, the call was cut short and the memory is in any state. */
  interrupted = false;
  private readonly hooks = new Map<string, bigint>();
  private readonly emitter: bigint;
  private readonly arrayMark: bigint;
  private readonly pristine: Uint8Array;
  private readonly api: LuaApi;
  private readonly state: number;
  private stack: Stack;
  private emit: (event: Value) => void = () => {};
  private emitFailure: unknown;

  static async load(script: Script): Promise<Interpreter> {
    return new Interpreter(await new LuaFactory(undefined, process.env).createEngine({ enableProxy: false }), script);
  }

  private constructor({ global }: Awaited<ReturnType<LuaFactory["createEngine"]>>, script: Script) {
    const { lua, address: state } = global;
    const api = lua.module as unknown as LuaApi;
    const keep = () => BigInt(lua.luaL_ref(state, REGISTRY));
    const evaluate = (code: string, name: string) => {
      global.loadString(code, `=${name}`);
      withinSeconds(HOOK_SECONDS, () => global.assertOk(lua.lua_pcallk(state, 0, 1, 0, 0, null)));
    };
    this.api = api;
    this.state = state;
    api._lua_createtable(state, 0, 0);
    this.arrayMark = keep();
    api._lua_pushcclosure(state, api.addFunction(this.onEmit, "ii"), 0);
    this.emitter = keep();
    api._lua_pushlightuserdata(state, 0);
    lua.lua_setglobal(state, "null");
    global.set("read_module", (name: string) => {
      const path = script.searchDirs.map((folder) => join(folder, `${name.replaceAll(".", "/")}.lua`)).find(existsSync);
      return path && new TextDecoder().decode(readFileSync(path));
    });
    evaluate(PRELUDE, "prelude");
    evaluate(script.source, "source");
    for (const [name, code] of script.hooks) {
      evaluate(`return ${code}`, name);
      if (lua.lua_typename(state, lua.lua_type(state, -1)) !== "function")
        throw new BadInput(`${name} is not a function`);
      this.hooks.set(name, keep());
    }
    api._lua_settop(state, 0);
    const words = new Uint32Array(api.HEAPU8.buffer);
    this.pristine = api.HEAPU8.slice(0, (words.findLastIndex(Boolean) + 1) * words.BYTES_PER_ELEMENT);
    this.stack = new Stack(api, this.arrayMark);
  }

  /** A JavaScript error must not unwind Lua's frames, so it waits until the hook has returned. */
  private readonly onEmit = (caller: number): number => {
    try {
      this.api._lua_settop(caller, 1);
      if (!this.emitFailure) this.emit(this.stack.read(caller));
    } catch (error) {
      this.emitFailure = error;
    }
    return 0;
  };

  /** Calls a hook, if the script has it, with `values` and then `emit`. */
  call(name: string, values: readonly Value[], emit: (event: Value) => void): void {
    const { api, state, stack } = this;
    const hook = this.hooks.get(name);
    if (hook === undefined) return;
    this.emit = emit;
    this.emitFailure = undefined;
    this.interrupted = true;
    api._lua_settop(state, 0);
    api._lua_rawgeti(state, REGISTRY, hook);
    for (const value of values) stack.push(state, value);
    api._lua_rawgeti(state, REGISTRY, this.emitter);
    const failed = api._lua_pcallk(state, values.length + 1, 0, 0, 0, 0) !== 0;
    this.interrupted = false;
    if (failed) throw new BadInput(toText(stack.read(state)));
    if (this.emitFailure) throw this.emitFailure;
  }

  /** All but the C stack's pointer, which is not in the memory: each interruption wastes a little of that stack. */
  reset(): void {
    this.api.HEAPU8.set(this.pristine);
    this.stack = new Stack(this.api, this.arrayMark);
    this.interrupted = false;
  }
}
