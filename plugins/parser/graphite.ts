import { BadInput, defineParser, float, param, quoted, timeFromEpoch } from "../../lib/index.ts";

const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

export default defineParser({
  type: "graphite",
  summary: "Reads Graphite's `NAME VALUE TIME` lines, each into a record `{NAME: VALUE}`.",
  params: {
    name_key: param.name("Puts the name in this field, and the value in `value_key`.").optional(),
    value_key: param.name("The field for the value, with `name_key`.").default("value"),
  },
  open: ({ name_key, value_key }) => ({
    bounded: true,
    parse(text, events, tag, now) {
      const [name = "", number, stamp = "N", extra] = text.toString().trim().split(/\s+/, 4);
      if (number === undefined || extra !== undefined)
        throw new BadInput("a Graphite line is a name, a value and a time");
      const isUnknown = /^[-+]?nan$/i.test(number);
      if (!isUnknown && !NUMBER.test(number)) throw new BadInput(`the value ${quoted(number)} is not a number`);
      const time = stamp === "N" || stamp === "-1" ? now : timeFromEpoch(stamp);
      if (!time) throw new BadInput(`the time ${quoted(stamp)} is not in seconds since 1970`);
      const value = isUnknown ? null : float(Number(number));
      events.add(tag, time, name_key ? { [name_key]: name, [value_key]: value } : { [name]: value });
    },
  }),
});
