import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { startCommand } from "../support/command.js";
import { example } from "../support/examples.js";
import { freePort, HOST, writeFiles } from "../support/scratch.js";
import { socketSource } from "../support/sockets.js";
import { findProgram, patiently } from "./support/programs.js";

const JARS =
  "log4j-api log4j-core jackson-core jackson-databind jackson-annotations jackson-dataformat-xml stax2-api woodstox-core";

const PROGRAM = `import org.apache.logging.log4j.*;
class Shop {
  public static void main(String[] arguments) {
    var failure = new IllegalStateException("boom", new java.io.IOException("disk"));
    failure.addSuppressed(new Error("meanwhile"));
    ThreadContext.put("user", "ann");
    LogManager.getLogger("shop.Cart").error("a </Event> ]]> \\"\\u00e9\\"\\nb", failure);
  }
}`;

const LAYOUTS = [
  'XmlLayout complete="true"',
  'XmlLayout compact="true" stacktraceAsString="true"',
  'JsonLayout complete="true"',
  'JsonLayout compact="true" includeNullDelimiter="true" propertiesAsList="true"',
  "SerializedLayout",
];

test("conf/log4j.conf reads each of Log4j's layouts, and refuses Java serialization", async () => {
  // Log4j's appenders share one connection for each port.
  const ports = await Promise.all(LAYOUTS.map(() => freePort()));
  const further = ports.slice(1).map((port) => socketSource("tcp", port, "tag java\n<parse>\n@type log4j\n</parse>"));
  const router = await startCommand(example("log4j.conf", { 4560: ports[0] }) + further.join(""));
  const appenders = LAYOUTS.map((layout, index) => {
    const element = `<${layout}${layout.includes("=") ? ' properties="true"' : ""}/>`;
    return `<Socket name="to${index}" host="${HOST}" port="${ports[index]}">${element}</Socket>`;
  });
  const root = `<Root level="info">${LAYOUTS.map((_, index) => `<AppenderRef ref="to${index}"/>`).join("")}</Root>`;
  writeFiles(router.folder, {
    "Shop.java": PROGRAM,
    "log4j2.xml": `<Configuration><Appenders>${appenders.join("")}</Appenders><Loggers>${root}</Loggers></Configuration>`,
  });
  const jars = JARS.split(" ").map((name) =>
    findProgram(`/usr/share/java/${name}.jar`, "liblog4j2-java and Jackson from Debian"),
  );
  const java = findProgram("java", "default-jdk-headless from Debian");
  await promisify(execFile)(java, ["-cp", [".", ...jars].join(":"), "Shop.java"], { cwd: router.folder });
  const expected = {
    message: 'a </Event> ]]> "é"\nb',
    priority: "ERROR",
    logger_name: "shop.Cart",
    mdc: { user: "ann" },
    stack_trace: expect.stringMatching(
      /^java.lang.IllegalStateException: boom\n\tat Shop.main\(Shop.java:4\).*\tSuppressed: java.lang.Error: meanwhile\n.*\nCaused by: java.io.IOException: disk\n/s,
    ),
  };
  const records = () => router.stdout.match(/{.*}$/gm)?.map((json) => JSON.parse(json));
  await patiently(() => expect(records()).toMatchObject(Array(4).fill(expected)));
  await patiently(() => expect(router.stderr).toContain("Java serialization"));
});
