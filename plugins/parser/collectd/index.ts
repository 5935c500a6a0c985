import { readFile } from "node:fs/promises";
import { defineParser, param, SettingError } from "../../../lib/index.ts";
import { readingsOf } from "./parts.ts";
import { readPasswords, SECURITY_LEVELS, unwrap } from "./security.ts";
import { readTypes, usualValueNames } from "./types.ts";

export default defineParser({
  type: "collectd",
  summary: "Reads the UDP packets of collectd's network plugin, into records with Logstash's field names.",
  params: {
    typesdb: param
      .list("collectd's types.db files, which name the values of types other than the common ones.")
      .default(""),
    security_level: param.choice("The least protection that a packet must have.", SECURITY_LEVELS).default("none"),
    authfile: param.name("A file with a `user: password` line for each sender. It is read at start.").optional(),
  },
  open({ typesdb, security_level, authfile }) {
    if (security_level !== "none" && !authfile)
      throw new SettingError("security_level", `security_level ${security_level} needs an authfile`);
    const valueNames = new Map(usualValueNames());
    let passwords = readPasswords("");
    return {
      binary: true,
      bounded: true,
      async start() {
        if (authfile) passwords = readPasswords(await readFile(authfile, "utf8"));
        for (const path of typesdb)
          for (const [type, names] of readTypes(await readFile(path, "utf8"))) valueNames.set(type, names);
      },
      parse({ source, start, end }, events, tag, now) {
        const packet = unwrap(source.buffer.subarray(start, end), security_level, passwords);
        for (const { time, record } of readingsOf(packet, valueNames)) events.add(tag, time ?? now, record);
      },
    };
  },
});
