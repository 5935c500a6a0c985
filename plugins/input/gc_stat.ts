import { defineIdleInput } from "../../lib/index.ts";

export default defineIdleInput("gc_stat", ["tag", "emit_interval", "use_symbol_keys"]);
