import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

export default defineConfig({
  test: {
    ...base.test,
    include: ["spec/services/**/*.spec.js"],
    exclude: [],
    // Each file starts its own servers, and some of them want the whole machine.
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
