import { setFlagsFromString } from "node:v8";

// V8 soon optimises whatever runs once for each batch, and the compiling costs more than it ever saves. With a larger
// budget it waits for the loops that run for each event. Set here, not in the library, as it holds for the process.
setFlagsFromString("--interrupt-budget=800000");
