import { expect, test } from "vitest";
import { runCommand } from "../support/command.js";

test("router plugins lists every kind, with summaries", async () => {
  const { code, stdout } = await runCommand(["plugins"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^inputs:\n.*^parsers:\n.*^filters:\n.*^ {2}grep +Keeps or drops.*^formatters:\n.*^outputs:\n/ms,
  );
  expect(stdout).not.toContain("undefined");
});

test("router plugins NAME gives the parameters of each plugin of that name", async () => {
  const { stdout } = await runCommand(["plugins", "forward"]);
  expect(stdout).toMatch(/^forward \(input\): .*^ {2}port \(port; default 24224\): .*^forward \(output\): /ms);
  expect(stdout).toMatch(/^ {2}<server> \(.*repeatable\): .*\n {4}host \(string; required\)/m);
  expect(stdout).toContain("This output's defaults: chunk_keys tag.");
});

test("an unknown name gets a hint", async () => {
  expect(await runCommand(["plugins", "forwrd"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("did you mean forward?"),
  });
});
