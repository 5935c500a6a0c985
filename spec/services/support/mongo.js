import { HOST } from "../../support/scratch.js";

/** `extra` are further arguments of mongod. */
export const mongod = (...extra) => ({
  program: "mongod",
  source: "mongodb=8.0 from conda-forge",
  command: ({ folder, port }) => ({
    args: ["--dbpath", folder, "--bind_ip", HOST, "--port", port, "--nounixsocket", ...extra],
  }),
});
