// How one worker gets every worker's snapshot: its question, and each answer, go by way of the supervisor.
import type { Worker } from "node:cluster";
import { ignore } from "../base/waiting.ts";
import type { Snapshot } from "./snapshot.ts";

/** A worker that takes longer is stuck, or is being replaced. */
const PATIENCE_MS = 3000;

interface Message {
  readonly question?: number;
  /** The asker's id in the cluster, which the supervisor fills in. */
  readonly asker?: number;
  readonly answer?: Snapshot;
}

const awaited = new Map<number, (answer: Snapshot) => void>();
let questions = 0;

const send = (message: Message) => process.send?.(message, undefined, undefined, ignore);

/** In the supervisor. */
export function relayQuestions(from: Worker, workers: ReadonlySet<Worker>): void {
  from.on("message", (message: Message) => {
    if (message.question === undefined) return;
    for (const worker of workers) {
      if (!message.answer) worker.send({ ...message, asker: from.id }, ignore);
      else if (worker.id === message.asker) worker.send(message, ignore);
    }
  });
}

/** In each worker. */
export function answerQuestions(snapshot: () => Promise<Snapshot>): void {
  process.on("message", async (message: Message) => {
    if (message.question === undefined) return;
    if (message.answer) awaited.get(message.question)?.(message.answer);
    else send({ ...message, answer: await snapshot() });
  });
}

/** The snapshots of those workers that answer in time, the asker among them. */
export function askWorkers(workerCount: number): Promise<Snapshot[]> {
  return new Promise((resolve) => {
    const question = questions++;
    const answers: Snapshot[] = [];
    const finish = () => {
      clearTimeout(timer);
      awaited.delete(question);
      resolve(answers.sort((a, b) => a.workerId - b.workerId));
    };
    const timer = setTimeout(finish, PATIENCE_MS);
    awaited.set(question, (answer) => answers.push(answer) === workerCount && finish());
    send({ question });
  });
}
