// The flags of Fluentd that have nothing to do here. Scripts and images pass them, so each is accepted with a note.
import { type Command, Option } from "commander";

const NO_RUBY = "there is no Ruby here";
const ALWAYS_COUNTED = "events are always counted";
const ONE_GRAMMAR = "there is one grammar, which takes v0.12's parameters too";

const IDLE_FLAGS: Readonly<Record<string, string>> = {
  "-g, --gemfile <file>": NO_RUBY,
  "-G, --gem-path <folder>": NO_RUBY,
  "-r <library>": NO_RUBY,
  "-I <folder>": NO_RUBY,
  "--suppress-repeated-stacktrace [value]": NO_RUBY,
  "--no-supervisor": "one worker never has a supervisor, and several always do",
  "--under-supervisor": "one worker never has a supervisor, and several always do",
  "--suppress-config-dump": "the configuration is never logged",
  "--emit-error-log-interval <seconds>": "a message that can repeat is written once in ten seconds",
  "--log-event-verbose": "only lines that are logged while the router runs become events",
  "--use-v1-config": ONE_GRAMMAR,
  "--use-v0-config": ONE_GRAMMAR,
  "--strict-config-value": "values are always checked",
  "--enable-input-metrics": ALWAYS_COUNTED,
  "--disable-input-metrics": ALWAYS_COUNTED,
  "--enable-size-metrics": ALWAYS_COUNTED,
  "--disable-shared-socket": "workers always share their sockets",
};

/** Gives the notes for those that were used, which fill in as the command line is read. */
export function acceptIdleFlags(program: Command): ReadonlySet<string> {
  const notes = new Set<string>();
  for (const [flags, reason] of Object.entries(IDLE_FLAGS)) {
    const option = new Option(flags).hideHelp();
    program.addOption(option).on(`option:${option.name()}`, () => {
      notes.add(`${option.long ?? option.short} does nothing: ${reason}`);
    });
  }
  return notes;
}
