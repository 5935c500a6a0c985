import { defineIdleInput } from "../../lib/index.ts";

export default defineIdleInput("object_space", ["tag", "emit_interval", "top"]);
