export { Timestamp } from "../lang/vrl/timestamp.ts";
export * as exposition from "./exposition.ts";
export { seriesCache } from "./series-cache.ts";
