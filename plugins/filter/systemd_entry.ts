import { defineFilter, entryEditor, entryParams, ignore } from "../../lib/index.ts";

export default defineFilter({
  type: "systemd_entry",
  summary: "Renames the fields of events from the systemd journal.",
  params: entryParams,
  open: (settings) => ({ bounded: true, filter: entryEditor(settings) ?? ignore }),
});
