import fc from "fast-check";

// Property tests are seeded, so that a run is the same everywhere. SEED explores further.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1), numRuns: 200 });
process.env.TZ = "UTC";
