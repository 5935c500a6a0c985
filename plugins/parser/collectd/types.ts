// A packet does not name its values. For a type with several, collectd's types.db does.

/** From the values' names to the common types that have them. */
const USUAL = {
  "read write": "disk_latency disk_merged disk_octets disk_ops disk_time io_ops ps_disk_octets ps_disk_ops",
  "rx tx": "if_dropped if_errors if_octets if_packets io_octets io_packets memcached_octets mysql_octets node_octets",
  "minflt majflt": "ps_pagefaults vmpage_faults",
  "shortterm midterm longterm": "load",
  "used free": "df",
  "io_time weighted_io_time": "disk_io_time",
  "processes threads": "ps_count",
  "user syst": "ps_cputime",
  "in out": "vmpage_io",
};

export const usualValueNames = (): [string, string[]][] =>
  Object.entries(USUAL).flatMap(([names, types]) =>
    types.split(" ").map((type): [string, string[]] => [type, names.split(" ")]),
  );

/** Lines such as `if_octets  rx:DERIVE:0:U, tx:DERIVE:0:U`. */
export function readTypes(text: string): [string, string[]][] {
  return text.split("\n").flatMap((line) => {
    const [type = "", ...values] = line
      .replace(/#.*/, "")
      .trim()
      .split(/[\s,]+/);
    return type ? [[type, values.filter(Boolean).map((value) => value.replace(/:.*/, ""))]] : [];
  });
}
