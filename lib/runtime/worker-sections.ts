import type { Problems } from "../config/problems.ts";
import type { Section } from "../config/tree.ts";

function narrow(section: Section, workers: readonly number[]): Section {
  section.workers = workers;
  for (const inner of section.sections) narrow(inner, workers);
  return section;
}

/** Replaces each `<worker N>` and `<worker N-M>` in `root` with what it holds, if that is for this worker, or else with nothing. */
export function selectWorker(root: Section, workerId: number, workerCount: number, problems: Problems): void {
  const selected = root.sections.flatMap((section) => {
    if (section.name !== "worker") return section;
    const [, first, last = first] = /^(\d+)(?:\s*-\s*(\d+))?$/.exec(section.argument) ?? [];
    if (!(Number(first) <= Number(last) && Number(last) < workerCount)) {
      const hint =
        workerCount === 1
          ? "there is only worker 0; set workers in <system>"
          : `write a number or a range from 0 to ${workerCount - 1}`;
      problems.error(section.position, `there is no worker ${section.argument}`, hint);
      return [];
    }
    for (const { position } of section.named("system")) problems.warn(position, "<system> is not used in <worker>");
    const workers = Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
    return workers.includes(workerId)
      ? section.sections.filter(({ name }) => name !== "system").map((inner) => narrow(inner, workers))
      : [];
  });
  root.sections.splice(0, root.sections.length, ...selected);
}
