import { defineInput, lineInputParams, loadLines, messageOf, param } from "../../lib/index.ts";

export default defineInput({
  type: "stdin",
  summary: "Reads the router's standard input. At its end, the router delivers everything and exits.",
  params: {
    tag: param.name("The events' tag.").default("stdin.events"),
    delimiter: param.name("What ends a line.").default("\n"),
    stop_at_finished: param.boolean("Stops the router at the end of the input.").default(true),
    ...lineInputParams,
    parse: param.parser("How a line becomes a record.", { "@type": "none" }),
  },
  async open(settings, context) {
    const { LineFeed, feedOptions } = await loadLines();
    const feed = new LineFeed(context, { ...(await feedOptions(settings)), delimiter: settings.delimiter });
    const complain = (error: unknown) =>
      context.log.error("standard input cannot be read", { error: messageOf(error) });
    context.claim("@type", "/dev/stdin");
    let reading: Promise<void> | undefined;
    return {
      start() {
        // Several readers would tear lines apart.
        if (context.workerIndex > 0) return;
        reading = feed
          .read(process.stdin.on("error", complain), { tag: settings.tag })
          .catch(complain)
          .then(() => {
            // A reload closes the plugin too, and its successor reads on.
            if (settings.stop_at_finished && !context.closing.aborted) context.stopRouter();
          });
      },
      close: () => reading,
    };
  },
});
