import { createRequire } from "node:module";

/** The package's own package.json, which is one folder further up once the source is built. */
export const manifest: { readonly version: string; readonly description: string } = createRequire(import.meta.url)(
  import.meta.url.endsWith(".ts") ? "../../package.json" : "../../../package.json",
);
