import { injectSection, param, type Settings } from "../../../lib/index.ts";

export const MECHANISMS = {
  scram: "SCRAM-SHA-1",
  scram256: "SCRAM-SHA-256",
  mongodb_x509: "MONGODB-X509",
  plain: "PLAIN",
} as const;

export const params = {
  connection_string: param.string("A `mongodb://` or `mongodb+srv://` URL, in place of `host`.").optional().secret(),
  host: param.stated("The server; `localhost` by default."),
  port: param.port("Its port.").default(27_017),
  database: param.template("The database, unless `connection_string` names one. It may hold placeholders.").optional(),
  collection: param.template("The collection. It may hold placeholders.").default("untagged"),
  tag_mapped: param.boolean("An old spelling of `collection ${tag}`.").default(false),
  remove_tag_prefix: param.string("Text to cut from the start of the collection's name.").default(""),

  user: param.stated("The user's name."),
  password: param.stated("The password.").secret(),
  auth_source: param.stated("The database that knows the user. By default, `database`."),
  auth_mech: param
    .choice("How to sign in. By default, the best that the server has.", ["scram", "scram256", "mongodb_x509", "plain"])
    .optional(),
  ssl: param.boolean("Uses TLS.").default(false).alias("tls"),
  ssl_verify: param.boolean("Verifies the server's certificate.").default(true),
  ssl_ca_cert: param.stated("The authorities to trust, in place of the usual ones."),
  ssl_cert: param.stated("A certificate to present."),
  ssl_key: param.stated("Its key, if that is in another file."),
  ssl_key_pass_phrase: param.stated("The key's passphrase.").secret(),

  write_concern: param
    .name("How many members must have a write. By default, `majority`, or what `connection_string` says.")
    .map((text) => (/^\d+$/.test(text) ? Number(text) : text))
    .optional(),
  journaled: param.boolean("Waits until the server has a write on disk. True by default.").optional(),
  request_timeout: param.duration("The time allowed for the server's answer.").default(60),
  capped: param.boolean("Makes a missing collection a capped one.").default(false),
  capped_size: param.size("Its size.").optional(),
  capped_max: param.size("The most documents in it.").optional(),
  expire_after: param.duration("Gives a new collection an index that removes documents of this age.").default(0),

  include_time_key: param.boolean("Without `<inject>`, adds the event's time as a date.").default(true),
  time_key: param.name("The key for it; `time` by default.").optional(),
  include_tag_key: param.boolean("Without `<inject>`, adds the tag.").default(false),
  tag_key: param.name("The key for it; `tag` by default.").optional(),
  inject: injectSection,
  date_keys: param.fields("Fields to store as dates: counts since 1970, or text in a common spelling.").default(""),
  object_id_keys: param.fields("Fields of 24 hexadecimal digits to store as ObjectIds.").default(""),
  replace_dot_in_key_with: param.string("What takes the place of each `.` in a key.").optional(),
  replace_dollar_in_key_with: param.string("What takes the place of a `$` that starts a key.").optional(),

  parse_string_number_date: param.ignored("Numeric text in `date_keys` is always read as a number."),
  ordered: param.ignored("Inserts are unordered, so that a refused document holds back no other."),
  mongodb_smaller_bson_limit: param.ignored("Requests are split to fit the server."),
  mongo_log_level: param.ignored("The driver's errors go to the router's log."),
};

export const replicaSetParams = {
  ...params,
  replica_set: param.name("The set's name."),
  nodes: param.list("Its members, as `host:port`. By default, `host` and `port`.").optional(),
  read: param.ignored("Writes always go to the primary."),
  num_retries: param.ignored("`<buffer>` says how writes are retried."),
};

export type MongoSettings = Settings<typeof params> & Partial<Settings<typeof replicaSetParams>>;
