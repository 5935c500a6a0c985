import { expect, test } from "vitest";
import { throughFilter } from "../../support/router.js";

const ENTRY = { MESSAGE: "up", _PID: "7", _CMDLINE: "sshd -D", _UID: "0" };
const MAP = '@type systemd_entry\nfield_map {"MESSAGE": "log", "_PID": ["process", "pid"], "_CMDLINE": "process"}';

test("maps fields to several names, and joins those that meet", async () => {
  const records = await throughFilter(`${MAP}\nfields_strip_underscores true\nfields_lowercase true`, ENTRY);
  expect(records).toEqual([{ log: "up", process: "7 sshd -D", pid: "7", uid: "0" }]);
});

test("field_map_strict keeps nothing else", async () => {
  expect(await throughFilter(`${MAP}\nfield_map_strict true`, { MESSAGE: "up", _UID: "0" })).toEqual([{ log: "up" }]);
});
