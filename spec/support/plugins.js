import { fileURLToPath } from "node:url";

/** The folder of the `probe` input and the `capture` output. */
export const TEST_PLUGINS = fileURLToPath(new URL("./plugins", import.meta.url));

/** What those plugins share with the test that started their router, by state folder. */
export const benches = new Map();

export const benchOf = (context) => benches.get(context.services.rootFolder);
