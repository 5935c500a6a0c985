import { expect, test, vi } from "vitest";
import { readConfig } from "../../support/config.js";

const yaml = (text, others) => readConfig({ "main.yaml": text, ...others });

const FULL = `
system:
  file_permission: 0640
config:
  - source:
      $type: http
      $label: "@APP"
      cors_allow_origins: [a, b]
  - label:
      $name: "@APP"
      config:
        - match:
            $tag: [a.**, !fluent/s "#{ENV['SITE']}.*"]
            $type: copy
            store:
              - $type: stdout
              - $type: http
                $arg: ignore_error
                headers: !fluent/json {"x": 1}
                buffer:
                  $arg: [tag, time]
                  path: !fluent/s "#{use_default}"
`;

test("gives the tree that the same directives give", async () => {
  vi.stubEnv("SITE", "north");
  const directives = await readConfig(`<system>\nfile_permission 0640\n</system>
    <source>\n@type http\n@label @APP\ncors_allow_origins ["a","b"]\n</source>
    <label @APP>\n<match a.** north.*>\n@type copy\n<store>\n@type stdout\n</store>
    <store ignore_error>\n@type http\nheaders {"x":1}\n<buffer tag,time>\n</buffer>\n</store>\n</match>\n</label>`);
  for (const text of [FULL, `\ufeff${FULL.replaceAll("\n", "\r\n")}`]) {
    const { sections, errors } = await yaml(text);
    expect({ sections, errors }).toEqual({ sections: directives.sections, errors: [] });
  }
});

test("includes lists of directives, and merges included or anchored settings", async () => {
  const { sections } = await yaml(
    `config:
  - !include parts/*.yaml
  - match: &usual
      $type: file
      buffer:
        flush_interval: 1
        <<: !include buffer.yaml
  - match:
      <<: *usual
      $type: s3`,
    { "parts/a.yaml": "- source:\n    $type: forward", "buffer.yaml": "flush_interval: 5\ntimekey: 1h" },
  );
  const buffer = ["buffer", "", { timekey: "1h", flush_interval: "1" }];
  expect(sections).toEqual([
    ["source", "", { "@type": "forward" }],
    ["match", "", { "@type": "file" }, buffer],
    ["match", "", { "@type": "s3" }, buffer],
  ]);
});

test("can be asked for whatever the file is called", async () => {
  expect((await readConfig("system:\n  workers: 2", { yaml: true })).sections).toEqual([
    ["system", "", { workers: "2" }],
  ]);
});

test.each([
  ["config:\n  - source:\n\t$type: x", /^3:1 this is not YAML/],
  ["config:\n  - source", /^2:5 names with values should come here/],
  ["config:\n  - match:\n      $tag: *nowhere", /^3:13 there is no anchor &nowhere/],
  ['system:\n  a: !fluent/s "#{Dir.home}"', /^2:16 Dir.home is outside/],
  ["config: !include main.yaml", /^1:18 .* includes itself/],
  ["config: &all\n  - label:\n      config: *all", /nested too deeply/],
])("places the mistake in %j", async (text, error) => {
  expect((await yaml(text)).errors).toEqual([expect.stringMatching(error)]);
});
