import { lookupService } from "node:dns/promises";

const REMEMBER_MS = 60_000;
const known = new Map<string, { readonly name: Promise<string>; readonly until: number }>();

/** The name of the host at an address, or the address itself if it has none. */
export function hostNameOf(address: string): Promise<string> {
  const entry = known.get(address);
  if (entry && entry.until > performance.now()) return entry.name;
  if (known.size >= 10_000) known.clear();
  const name = (async () => (await lookupService(address, 0)).hostname)().catch(() => address);
  known.set(address, { name, until: performance.now() + REMEMBER_MS });
  return name;
}
