// What needs no server. The rest is in spec/services/mongo.spec.js.
import { expect, test } from "vitest";
import { PROBE, refusalOf, startRouter } from "../../support/router.js";

const match = (settings, type = "mongo") => `${PROBE}<match **>\n@type ${type}\n${settings}\n</match>`;

test.each([
  ["collection a", "needs a database"],
  ["database a\ncapped", "capped needs capped_size"],
  ["database a\nexpire_after 1d\ninclude_time_key false", "expire_after needs the event's time"],
  ["database a\nssl_ca_cert ca.pem", "TLS is off"],
  ["database a\ncollection ${team}", "needs team among the chunk keys"],
])("%j is refused", async (settings, message) => {
  expect(await refusalOf(match(settings))).toContain(message);
});

test.each(["mongodb://me:s3cret@", "mongodb://me:s3cret@a:b/c", "http://me:s3cret@a", "mongodb://me:s3cret/@a"])(
  "the connection string %s is refused without being shown",
  async (url) => {
    const refusal = await refusalOf(match(`connection_string ${url}`));
    expect(refusal).toContain("the connection settings are not valid");
    expect(refusal).not.toContain("s3cret");
  },
);

test("a replica set needs its name", async () => {
  expect(await refusalOf(match("database a", "mongo_replset"))).toContain("needs replica_set");
});

test("an empty connection string stops the start", async () => {
  await expect(startRouter(match('connection_string ""'))).rejects.toThrow("are both empty");
});
