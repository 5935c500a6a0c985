// What a stack trace looks like in each language: for each place in a trace, the lines that can come next.

/** Outside any trace. A line that leads here from inside one is its last. */
export const OUTSIDE = "outside";

/** In the order in which they are tried. */
type Moves = readonly (readonly [line: RegExp, next: string])[];
type Grammar = Readonly<Record<string, Moves>>;

// A line may come with its line ending, which `$` under the m flag allows for.
const BLANK = /^\r?\n?$/;

const JAVA_HEAD = [/(?:Exception|Error|Throwable|V8 errors stack trace)[:\r\n]/, "java head"] as const;
const JAVA_BODY: Moves = [
  [/^[\t ]+(?:eval )?at /m, "java frames"],
  [/^[\t ]+--- End of inner exception stack trace ---$/m, "java frames"],
  [/^--- End of stack trace from previous location(?: where exception was thrown)? ---$/m, "java frames"],
  [/^[\t ]*(?:Caused by|Suppressed):/m, "java head"],
  [/^[\t ]*\.\.\. \d+ (?:more|common frames omitted)/m, "java frames"],
];

/** JavaScript and C# print theirs much as Java does. */
const java: Grammar = {
  [OUTSIDE]: [JAVA_HEAD],
  "java head": [[/^[\t ]*nested exception is:/m, "java nested"], [BLANK, "java head"], ...JAVA_BODY],
  "java nested": [JAVA_HEAD],
  "java frames": JAVA_BODY,
};

const PYTHON_FRAME = [/^[\t ]+File /m, "python source"] as const;

const python: Grammar = {
  [OUTSIDE]: [[/^Traceback \(most recent call last\):$/m, "python frames"]],
  "python frames": [
    PYTHON_FRAME,
    // Since 3.11, a line of marks under the source shows where it failed.
    [/^[\t ]+[~^]+$/m, "python frames"],
    [/^[^\s():]+:/m, OUTSIDE],
  ],
  "python source": [PYTHON_FRAME, [/^[^\s():]+:/m, OUTSIDE], [/[^\t ]/, "python frames"]],
};

const php: Grammar = {
  [OUTSIDE]: [[/PHP (?:Notice|Parse error|Fatal error|Warning):|exception '[^']+' with message '/, "php head"]],
  "php head": [[/^Stack trace:/m, "php frames"]],
  "php frames": [
    [/^#\d/m, "php frames"],
    [/^[\t ]+thrown in /m, OUTSIDE],
  ],
};

const go: Grammar = {
  [OUTSIDE]: [
    [/\bpanic: /, "go panic"],
    [/http: panic serving/, "go gap"],
  ],
  "go panic": [
    [BLANK, "go gap"],
    [/^\[signal /m, "go signal"],
  ],
  "go signal": [[BLANK, "go gap"]],
  "go gap": [[/^goroutine \d+ \[[^\]]+\]:$/m, "go frames"]],
  "go frames": [
    [BLANK, "go gap"],
    [/^[^\s:]*[^\s.():]\(|^[^\s:]+\.\(|^created by /m, "go source"],
  ],
  "go source": [[/^\s/, "go frames"]],
};

// Ruby 3.4 opens a method's name with a straight quote, and earlier ones with a backtick.
const RUBY_FRAME = [/^[\t ].*\.rb:\d+:in [`']/m, "ruby frames"] as const;

const ruby: Grammar = {
  [OUTSIDE]: [[/Error \(.*\):$/m, "ruby head"]],
  "ruby head": [[/^ {2}$/m, "ruby frames"], RUBY_FRAME],
  "ruby frames": [RUBY_FRAME],
};

const DART_FRAME = [/^#\d+\s.+\(.+\)$/m, "dart frames"] as const;
const DART_ONE_LINERS = [
  "Assertion failed|Bad state|Cannot instantiate|Concurrent modification|Exception|Instance of|Invalid argument",
  "IntegerDivisionByZeroException|Out of Memory|RangeError|Reading static variable|Stack Overflow",
  "UnimplementedError|Unsupported operation",
].join("|");

const dart: Grammar = {
  [OUTSIDE]: [[/^Unhandled exception:$/m, "dart head"]],
  "dart head": [
    [new RegExp(`^(?:${DART_ONE_LINERS})`, "m"), "dart frames"],
    [/^'.+':./m, "dart type error"],
    [/^FormatException/m, "dart format error"],
    [/^NoSuchMethodError:/m, "dart method error"],
  ],
  "dart type error": [DART_FRAME, [/./, "dart type source"]],
  "dart type source": [[/\^/, "dart two gaps"]],
  "dart format error": [DART_FRAME, [/./, "dart format source"]],
  "dart format source": [[/\^/, "dart gap"]],
  "dart two gaps": [[BLANK, "dart gap"]],
  "dart gap": [[BLANK, "dart frames"]],
  "dart method error": [[/^Receiver:/m, "dart receiver"]],
  "dart receiver": [[/^Tried calling:/m, "dart call"]],
  "dart call": [[/^Found:/m, "dart frames"], DART_FRAME],
  "dart frames": [DART_FRAME, [/^<asynchronous suspension>$/m, "dart frames"]],
};

export const LANGUAGES: Readonly<Record<string, readonly Grammar[]>> = {
  java: [java],
  javascript: [java],
  js: [java],
  csharp: [java],
  python: [python],
  py: [python],
  php: [php],
  go: [go],
  ruby: [ruby],
  rb: [ruby],
  dart: [dart],
  all: [java, python, php, go, ruby, dart],
};

/** Gives the place that a line leads to from `place`, or undefined if it cannot come there. */
export function follower(languages: readonly string[]): (place: string, line: string) => string | undefined {
  const moves = new Map<string, Moves>();
  for (const grammar of new Set(languages.flatMap((name) => LANGUAGES[name] ?? []))) {
    for (const [place, own] of Object.entries(grammar)) moves.set(place, [...(moves.get(place) ?? []), ...own]);
  }
  return (place, line) => {
    for (const [pattern, next] of moves.get(place) ?? []) if (pattern.test(line)) return next;
    return undefined;
  };
}
