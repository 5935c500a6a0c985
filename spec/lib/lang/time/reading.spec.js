import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { freeForm, readTime, spanOf, strftime, strptime, timeReader, Zone } from "../../../../lib/index.ts";
import { isoOf } from "../../../support/parsers.js";

function spelled(spelling, text) {
  const { source, end } = spanOf(text);
  const time = spelling(source, 0, end);
  return time && isoOf(time);
}

const read = (format, text, zone = "UTC") => spelled(strptime(format, Zone.named(zone)), text);

afterEach(() => vi.useRealTimers());

describe("strptime", () => {
  test.each([
    ["%Y-%m-%dT%H:%M:%S.%NZ", "2023-04-05T06:07:08.000000001Z", "2023-04-05T06:07:08.000000001Z"],
    ["%F %T,%L", "2023-04-05 06:07:08,045", "2023-04-05T06:07:08.045000000Z"],
    ["%FT%T.%L%z", "2023-04-05T06:07:10.123456789012+02:00", "2023-04-05T04:07:10.123456789Z"],
    ["%FT%T.%6N%:z", "2023-04-05T06:07:08.000123-03:30", "2023-04-05T09:37:08.000123000Z"],
    ["%d/%b/%Y:%H:%M:%S %z", "28/Feb/2013:12:00:00 +0900", "2013-02-28T03:00:00Z"],
    ["%a %b %d %T %Z %Y", "Wed Apr 05 06:07:08 PDT 2023", "2023-04-05T13:07:08Z"],
    ["%F %T %Z", "2023-04-05 06:07:08 GMT+8", "2023-04-04T22:07:08Z"],
    ["%F %T %Z", "2023-07-05 06:07:08 Europe/Berlin", "2023-07-05T04:07:08Z"],
    ["%b %e %Y", "DEC  5 2022", "2022-12-05T00:00:00Z"],
    ["%A, %-d %B %Y", "Friday, 1 September 2023", "2023-09-01T00:00:00Z"],
    ["%D %r", "12/31/99 12:59:59 am", "1999-12-31T00:59:59Z"],
    ["%Y%m%d%H%M%S%L", "20230407010203456", "2023-04-07T01:02:03.456000000Z"],
    ["%L%Y", "4562023", "2023-01-01T00:00:00.456000000Z"],
    ["%Y-%j", "2024-366", "2024-12-31T00:00:00Z"],
    ["%Y年%m月%d日", "2023年4月5日", "2023-04-05T00:00:00Z"],
    ["%s.%N", "1700000001.000456", "2023-11-14T22:13:21.000456000Z"],
    ["%s", "1700000002345", "2023-11-14T22:13:22.345000000Z"],
    ["%Q", "1700000002345", "2023-11-14T22:13:22.345000000Z"],
    ["%iso8601", "20230405T060708,5+0100", "2023-04-05T05:07:08.500000000Z"],
    ["%F %T", "2016-12-31 23:59:60", "2017-01-01T00:00:00Z"],
    ["%FT%T", "2023-04-05T06:07:08.123+09:00", "2023-04-04T21:07:08Z"],
  ])("%s reads %s", (format, text, expected) => {
    expect(read(format, text)).toBe(expected);
  });

  test.each([
    ["%F", "2023-02-30"],
    ["%F", "2023-13-01"],
    ["%F", "2023-04-051"],
    ["%Y-%j", "2023-366"],
    ["%F %T", "2023-04-05 24:00:01"],
    ["%F %T", "2023-04-05 06:07"],
    ["%F %Z", "2023-04-05 NOWHERE"],
    ["%F %z", "2023-04-05 +2500"],
  ])("%s refuses %s", (format, text) => {
    expect(read(format, text)).toBeUndefined();
  });

  test("a region has the offset of that moment, on both sides of each change", () => {
    const inNewYork = (text) => read("%F %R", text, "America/New_York");
    expect(["2023-03-12 01:59", "2023-03-12 03:00", "2023-11-05 01:30", "2023-11-05 02:00"].map(inNewYork)).toEqual([
      "2023-03-12T06:59:00Z",
      "2023-03-12T07:00:00Z",
      "2023-11-05T05:30:00Z",
      "2023-11-05T07:00:00Z",
    ]);
  });

  test("the zone shifts only a time that has none of its own", () => {
    const inTokyo = (format, text) => read(format, text, "Asia/Tokyo");
    expect(inTokyo("%s", "1700000000")).toBe("2023-11-14T22:13:20Z");
    expect(inTokyo("%FT%TZ", "2023-04-05T06:07:08Z")).toBe("2023-04-05T06:07:08Z");
    expect(inTokyo("%F %T %z", "2023-04-05 06:07:08 -0100")).toBe("2023-04-05T07:07:08Z");
    expect(inTokyo("%iso8601", "2023-04-05T09:07:08")).toBe("2023-04-05T00:07:08Z");
  });

  test("an abbreviation with two meanings follows the configured zone", () => {
    expect(read("%F %R %Z", "2023-04-05 12:00 CST")).toBe("2023-04-05T18:00:00Z");
    expect(read("%F %R %Z", "2023-04-05 12:00 CST", "Asia/Shanghai")).toBe("2023-04-05T04:00:00Z");
  });

  test("a date without a year is the latest that is not far ahead", () => {
    vi.setSystemTime("2025-01-01T00:00:05Z");
    expect(read("%b %d %T", "Dec 31 23:59:59")).toBe("2024-12-31T23:59:59Z");
    expect(read("%T", "03:04:05")).toBe("2025-01-01T03:04:05Z");
    vi.setSystemTime("2025-12-31T23:59:55Z");
    expect(read("%b %d %T", "Jan  1 00:00:01")).toBe("2026-01-01T00:00:01Z");
    expect(read("%b %d", "Feb 29")).toBe("2024-02-29T00:00:00Z");
  });

  test("refuses an unknown directive", () => {
    expect(() => strptime("%Y %f", Zone.utc)).toThrow("%f is not a directive");
  });

  test("reads back what strftime writes", () => {
    const formats = ["%FT%T.%N%z", "%G-W%V-%u %r %N %:z", "%Y %U %w %T.%N%z", "%Y %W %a %T.%N%z", "%C%y %j %T%N %z"];
    const time = fc.record({ seconds: fc.integer({ min: 1e8, max: 2 ** 31 }), nanoseconds: fc.nat(999_999_999) });
    const zone = fc.constantFrom(...["UTC", "Australia/Adelaide", "-03:30"].map(Zone.named));
    fc.assert(
      fc.property(fc.constantFrom(...formats), time, zone, (format, moment, inZone) => {
        expect(read(format, strftime(format, inZone)(moment))).toBe(isoOf(moment));
      }),
    );
  });
});

describe("without a format", () => {
  test.each([
    "2023-04-05T06:07:08Z",
    "2023-04-05 15:07:08 +0900",
    "2023-04-05 15:07:08 +0900 JST",
    "2023/04/05 06:07:08",
    "2023.4.5 6:07:08",
    "Wed, 05 Apr 2023 06:07:08 GMT",
    "Wed Apr  5 06:07:08 2023",
    "Tue Apr 4 23:07:08 PDT 2023",
    "Wed Apr 05 2023 08:07:08 GMT+0200 (Central European Summer Time)",
    "April 5th, 2023 at 6:07:08 AM",
    "Wednesday, 05-Apr-23 06:07:08 GMT",
    "05/Apr/2023:08:07:08 +0200",
    "05.04.2023 06:07:08",
    "2023年4月5日 6时07分08秒",
    "20230405T060708Z",
    "20230405060708",
  ])("reads %s", (text) => {
    expect(spelled(freeForm(Zone.utc), text)).toBe("2023-04-05T06:07:08Z");
  });

  test.each(["", "half past six", "15ms", "may the 4 be with you", "2023-02-30T00:00:00Z", "25:00"])(
    "refuses %j",
    (text) => {
      expect(() => readTime(text)).toThrow(/^the time ".*" is not a number of seconds/);
    },
  );
});

describe("a time reader", () => {
  const readAll = (settings, values) => values.map((value) => isoOf(timeReader(settings).readValue(value)));

  test("takes numeric text for a number, milliseconds for milliseconds, and a date for a date", () => {
    expect(readAll({ time_type: "unixtime" }, ["1700000000.9", 1700000000123, "2023-11-14T22:13:20Z"])).toEqual([
      "2023-11-14T22:13:20Z",
      "2023-11-14T22:13:20.123000000Z",
      "2023-11-14T22:13:20Z",
    ]);
  });

  test("where it expects text, takes digits for a date or a count, but not for the 1970s", () => {
    expect(readAll({ utc: true }, ["202311142213", "1699999980"])).toEqual(Array(2).fill("2023-11-14T22:13:00Z"));
    expect(() => readAll({}, ["45021.25"])).toThrow("is not a number of seconds");
  });

  test("gives each text its own time, whatever came before it", () => {
    const part = (...choices) => fc.constantFrom(...choices);
    const text = fc
      .tuple(
        part("2023-04-05T06:07:0"),
        part("8", "9"),
        part("", ".5", ".25", ".2x", ".75", ".1234567891"),
        part("Z", "+01", "+02"),
      )
      .map((parts) => parts.join(""));
    const outcome = (reader, value) => {
      try {
        return reader.readValue(value);
      } catch (error) {
        return error.message;
      }
    };
    fc.assert(
      fc.property(part("%FT%T.%N%z", "%FT%T", undefined), fc.array(text, { minLength: 10 }), (time_format, texts) => {
        const reader = timeReader({ time_format });
        for (const value of texts) expect(outcome(reader, value)).toEqual(outcome(timeReader({ time_format }), value));
      }),
    );
  });

  test("tries the fallbacks whatever the type", () => {
    const settings = { time_format: "%d.%m.%Y", time_format_fallbacks: ["%iso8601", "float"], utc: true };
    expect(readAll(settings, ["05.04.2023", "2023-04-05T06:07:08+01:00", 1700000000.5])).toEqual([
      "2023-04-05T00:00:00Z",
      "2023-04-05T05:07:08Z",
      "2023-11-14T22:13:20.500000000Z",
    ]);
    expect(() => readAll(settings, ["noon"])).toThrow("in the format %d.%m.%Y or %iso8601 or float");
  });
});
