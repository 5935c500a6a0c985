import { defineOutput } from "../../lib/index.ts";
import mongo from "./mongo/index.ts";
import { replicaSetParams } from "./mongo/params.ts";

export default defineOutput({
  ...mongo,
  type: "mongo_replset",
  summary: "Inserts events into a collection of a MongoDB replica set.",
  params: replicaSetParams,
});
