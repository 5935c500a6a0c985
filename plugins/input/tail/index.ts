import { join } from "node:path";
import { defineInput, loadLines, SettingError } from "../../../lib/index.ts";
import { Descriptors } from "./descriptors.ts";
import { Follower } from "./follower.ts";
import { params } from "./params.ts";
import { Paths } from "./paths.ts";
import { Positions } from "./positions.ts";
import { throttler } from "./throttle.ts";

export default defineInput({
  type: "tail",
  summary: "Follows log files through their rotations, and remembers how far each has been read.",
  params,
  async open(settings, context) {
    const { pos_file, max_open_files } = settings;
    if (!settings.enable_stat_watcher && !settings.enable_watch_timer)
      throw new SettingError("enable_watch_timer", "enable_watch_timer and enable_stat_watcher cannot both be false");
    if (pos_file) context.claim("pos_file", pos_file);
    const paths = new Paths(settings);
    const { LineFeed, feedOptions } = await loadLines();
    const options = await feedOptions(settings);
    const feed = new LineFeed(context, options);
    const newline = options.parser.binary ? Buffer.alloc(0) : (options.encoding?.encode("\n") ?? Buffer.from("\n"));
    const throttleFor = throttler(settings.read_bytes_limit_per_second, settings.group);
    let stop: (() => Promise<void>) | undefined;
    let running: Follower | undefined;
    return {
      tailFigures: () => running?.figures,
      identity: `${settings.path} ${settings.tag}`,
      async start() {
        const posFile = pos_file ?? join(await context.sharedFolder(), "positions");
        const positions = new Positions(posFile, settings.follow_inodes, context);
        const descriptors = max_open_files ? new Descriptors(max_open_files) : Descriptors.shared();
        try {
          const saved = await positions.open();
          const follower = new Follower(
            { settings, feed, descriptors, newline, throttleFor },
            context,
            paths,
            positions,
          );
          follower.start(saved);
          running = follower;
          stop = () => follower.stop().finally(() => positions.close());
        } catch (error) {
          positions.close();
          throw error;
        }
      },
      close: () => stop?.(),
    };
  },
});
