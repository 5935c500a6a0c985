// `<inject>`: puts the tag, the time and the router's own names into records.
import { hostname } from "node:os";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import type { Event } from "../event/event.ts";
import type { Context } from "./context.ts";
import { TIME_TYPES, timeParams, timeWriter } from "./time-params.ts";

export const injectParams = {
  hostname_key: param.name("The key for the host's name.").optional(),
  hostname: param.string("What to call the host, in place of the system's name for it.").optional(),
  worker_id_key: param.name("The key for the worker's number.").optional(),
  tag_key: param.name("The key for the tag.").optional(),
  time_key: param.name("The key for the time.").optional(),
  time_type: param.choice("The time's form.", TIME_TYPES).default("float"),
  ...timeParams,
};

/** The router applies this to every output that does not declare `inject` itself. */
export const injectSection = param
  .section("Adds the tag, the time or the host's name to each record.", injectParams)
  .optional();

export function injector(settings: Settings<typeof injectParams>, { workerId }: Context): (event: Event) => void {
  const { hostname_key, worker_id_key, tag_key, time_key } = settings;
  const host = settings.hostname ?? hostname();
  const writeTime = timeWriter(settings.time_type, settings);
  return (event) => {
    if (hostname_key) event.set(hostname_key, host);
    if (worker_id_key) event.set(worker_id_key, workerId);
    if (tag_key) event.set(tag_key, event.tag);
    if (time_key) event.set(time_key, writeTime(event.time));
  };
}
