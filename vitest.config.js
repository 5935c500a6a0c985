import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["spec/**/*.spec.js"],
    exclude: ["spec/services/**"],
    // Most of a test's time is spent waiting, so even a machine with two cores runs two at once.
    maxWorkers: "100%",
    setupFiles: ["spec/support/setup.js"],
    // Only a net for a test that hangs: nothing waits this long when it passes.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
