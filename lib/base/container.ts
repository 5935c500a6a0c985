import { existsSync, statSync } from "node:fs";

const inContainer = () =>
  existsSync("/.dockerenv") || existsSync("/run/.containerenv") || "KUBERNETES_SERVICE_HOST" in process.env;

/** Whether `path` is in a container's own layer, and not on a volume. */
export function endsWithContainer(path: string): boolean {
  return inContainer() && statSync(path).dev === statSync("/").dev;
}
