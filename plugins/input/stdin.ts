import { defineInput, loadLines, param } from "../../lib/index.ts";

export default defineInput({
  type: "stdin",
  summary: "Reads the router's standard input. At its end, the router delivers everything and exits.",
  params: {
    tag: param.name("The events' tag.").default("stdin.events"),
    delimiter: param.name("What ends a line.").default("\n"),
    parse: param.parser("How a line becomes a record.", { "@type": "none" }),
  },
  async open(settings, context) {
    const { LineFeed } = await loadLines();
    const feed = new LineFeed(context, { parser: settings.parse, delimiter: settings.delimiter });
    let reading: Promise<void> | undefined;
    return {
      start() {
        reading = feed.read(process.stdin, { tag: settings.tag }).then(() => context.stopRouter());
      },
      close: () => reading,
    };
  },
});
