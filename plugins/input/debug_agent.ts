import { defineIdleInput } from "../../lib/index.ts";

export default defineIdleInput("debug_agent", ["bind", "port", "unix_path", "object"]);
