// librdkafka's mock cluster, which makes topics of four partitions on demand and keeps 5 MB of each.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { useServer } from "./programs.js";

const SCRIPT = fileURLToPath(new URL("kafka.py", import.meta.url));

const addressOf = ({ folder }) => readFileSync(join(folder, "address"), "utf8");

const mockCluster = (brokers) => ({
  program: "python3",
  source: "python-confluent-kafka from conda-forge",
  command: ({ folder }) => ({ args: [SCRIPT, "serve", join(folder, "address"), brokers] }),
  ready: addressOf,
});

let topics = 0;

/** The cluster, with librdkafka as its client. Routers reach it through `kafkaFront`. */
export async function useKafka(brokers = 3) {
  const server = await useServer(mockCluster(brokers));
  const run = async (verb, args, input = "") => {
    const running = promisify(execFile)(server.program, [SCRIPT, verb, addressOf(server), ...args], {
      maxBuffer: 1 << 30,
    });
    running.child.stdin.end(input);
    return JSON.parse((await running).stdout || "null");
  };
  return {
    ports: () =>
      addressOf(server)
        .match(/(?<=:)\d+/g)
        .map(Number),
    newTopic: () => `topic-${++topics}`,
    /** A message is its value, or `{ value, key, headers, partition, timestamp }`. */
    produce(topic, messages, settings = {}) {
      const all = messages.map((message) => (typeof message === "string" ? { value: message } : message));
      return run("produce", [topic, JSON.stringify(settings)], JSON.stringify(all));
    },
    consume: (topic) => run("consume", [topic]),
    committed: (topic, group) => run("committed", [topic, group]),
  };
}
