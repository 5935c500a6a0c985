import fc from "fast-check";
import { expect, test } from "vitest";
import { cutAll } from "../../support/framing.js";
import { openParser } from "../../support/parsers.js";
import { sendStream, startListening } from "../../support/sockets.js";

const TRACE = "Boom: why\n\tat a.B.c(B.java:7)\nCaused by: Disk\n\tat a.B.d(Native Method)\n\t... 1 more";
const RECORD = {
  thread: "main",
  message: "a </Event>\nb",
  priority: "ERROR",
  logger_name: "shop",
  mdc: { user: "ann" },
  stack_trace: TRACE,
};

const JSON_EVENT = {
  instant: { epochSecond: 1_700_000_000, nanoOfSecond: 5_000_000 },
  thread: "main",
  level: "ERROR",
  loggerName: "shop",
  message: RECORD.message,
  contextMap: { user: "ann" },
  thrown: {
    name: "Boom",
    message: "why",
    extendedStackTrace: [{ class: "a.B", method: "c", file: "B.java", line: 7 }],
    cause: { name: "Disk", commonElementCount: 1, extendedStackTrace: [{ class: "a.B", method: "d", line: -2 }] },
  },
};
const XML_EVENT = `<Event xmlns="urn:events" timeMillis="1700000000005" thread="main" level="ERROR" loggerName="shop">
  <Message>a &lt;/Event>\nb</Message>
  <ContextMap><item key="user" value="ann"/></ContextMap>
  <Thrown name="Boom" message="why">
    <Cause name="Disk" commonElementCount="1">
      <ExtendedStackTrace><ExtendedStackTraceItem class="a.B" method="d" line="-2"/></ExtendedStackTrace>
    </Cause>
    <ExtendedStackTrace><ExtendedStackTraceItem class="a.B" method="c" file="B.java" line="7"/></ExtendedStackTrace>
  </Thrown>
</Event>`;
const OLD_XML_EVENT = `<log4j:event logger="shop" timestamp="1700000000005" level="ERROR" thread="main">\r
<log4j:message><![CDATA[a </Event>\nb]]></log4j:message>\r
<log4j:throwable><![CDATA[${TRACE.replaceAll("\n", "\r\n")}\r\n]]></log4j:throwable>\r
<log4j:properties><log4j:data name="user" value="ann"/></log4j:properties>\r
</log4j:event>\r\n`;
const [compact, spread] = [JSON.stringify(JSON_EVENT), JSON.stringify(JSON_EVENT, null, 2)];

test.each([
  ["JSON with nothing between", compact + compact],
  ["JSON with NULs between", `${compact}\0${compact}\0`],
  ["complete JSON", `[\r\n${spread}\r\n, ${spread}\r\n]\r\n`],
  ["complete XML", `<?xml version="1.0"?>\r\n<Events xmlns="urn:events">\r\n${XML_EVENT}${XML_EVENT}\r\n</Events>\r\n`],
  ["Log4j 1's XML", OLD_XML_EVENT + OLD_XML_EVENT],
])("%s gives the same two events, wherever the reads end", async (_, stream) => {
  const reader = await openParser("@type log4j");
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 200 }), (step) => {
      const messages = cutAll(reader.parser.framing, stream, step);
      expect(messages.flatMap((message) => reader.records(message))).toEqual([RECORD, RECORD]);
      expect(reader.time(messages[0])).toBe("2023-11-14T22:13:20.005000000Z");
    }),
    { numRuns: 30 },
  );
});

test("an overlong XML event costs only itself", async () => {
  const { parser } = await openParser("@type log4j");
  expect(cutAll(parser.framing, `${XML_EVENT}<Event></Event>`, 9, 100)).toEqual([null, "<Event></Event>"]);
});

test("other JSON passes as it is, with its time", async () => {
  const reader = await openParser("@type log4j");
  const line = '{"@timestamp":"2023-11-14T22:13:20Z","log.level":"INFO"}';
  expect([reader.json(line), reader.time(line)]).toEqual([line, "2023-11-14T22:13:20Z"]);
});

test("Java serialization is refused, with the reason and the way out", async () => {
  const router = await startListening("tcp", "tag java\n<parse>\n@type log4j\n</parse>");
  await sendStream(router.port, Buffer.from("aced0005", "hex"));
  expect(router.events).toEqual([]);
  expect(router.log.join("")).toMatch(/Java serialization.*code to run.*JsonLayout/);
});
