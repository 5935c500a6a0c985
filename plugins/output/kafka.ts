import buffered from "./kafka_buffered.ts";

export default {
  ...buffered,
  type: "kafka",
  summary: "`kafka_buffered`, flushed every second by default.",
  buffer: { ...buffered.buffer, flush_interval: "1s" },
};
