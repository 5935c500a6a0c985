import { Scanner } from "../../../../lib/config/scanner.ts";
import { BatchWriter } from "../../../../lib/event/batch-writer.ts";
import { Event } from "../../../../lib/event/event.ts";
import { parseJson } from "../../../../lib/event/json-reader.ts";
import { toJson } from "../../../../lib/event/json-writer.ts";
import { Zone } from "../../../../lib/lang/time/zone.ts";
import { encodeJson } from "../../../../lib/lang/vrl/functions/json.ts";
import { Program } from "../../../../lib/lang/vrl/program.ts";
import { T0 } from "../../../support/router.js";

export const compile = (source, purpose = "expression") =>
  Program.compile(new Scanner("", source), purpose, { zone: Zone.utc });

/** A program's result as JSON, which tells 1 from 1.0. */
export async function resultOf(source, json = "{}") {
  return encodeJson((await compile(source)).run(Event.of("app", T0, parseJson(json))));
}

/** The record that a program leaves, as JSON. */
export async function remapped(source, json = "{}") {
  const program = await compile(source, "remap");
  const event = Event.of("app", T0, parseJson(json));
  program.run(event);
  program.finish(event, new BatchWriter());
  return toJson(event.packed);
}

/** Reads lines of `program ==> expected`. */
export function cases(strings) {
  const lines = strings.raw[0].trim().split("\n");
  return lines.map((line) => line.split("==>").map((side) => side.trim()));
}
