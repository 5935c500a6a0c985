// What the Kafka input and output share. The client library takes a while to load, and is loaded only by `library`.
export { clientOptions, explain, hasCode, isUnknownTopic, library } from "./client.ts";
export { connectionParams } from "./params.ts";
