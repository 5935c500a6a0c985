import { param, type Settings } from "../../../lib/index.ts";

export const serverParams = {
  host: param.name("The server's name or address."),
  port: param.port("Its port.").default(24224),
  name: param
    .string("What the log calls it, and the name that its certificate must have if `host` is an address.")
    .optional(),
  shared_key: param.string("Its own key, in place of the one in `<security>`.").optional().secret(),
  username: param.string("The user to log in as.").default(""),
  password: param.string("That user's password.").default("").secret(),
  weight: param.integer("Its share of the chunks.", 0).default(60),
  standby: param.boolean("Uses it only in place of servers that are down.").default(false),
};

export type ServerSettings = Settings<typeof serverParams>;
