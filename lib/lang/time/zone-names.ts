// The zones that a timestamp may name in words.
import { Zone } from "./zone.ts";

/** Hours east of UTC, and the abbreviations for them. Where one has several meanings, the usual one comes first. */
const ABBREVIATIONS: readonly (readonly [number, string])[] = [
  [0, "Z UT UTC GMT WET"],
  [-2.5, "NDT"],
  [-3, "ADT ART BRT CLST UYT"],
  [-3.5, "NST"],
  [-4, "AST EDT CLT VET"],
  [-5, "EST CDT COT PET"],
  [-6, "CST MDT"],
  [-7, "MST PDT"],
  [-8, "PST AKDT"],
  [-9, "AKST HDT"],
  [-10, "HST"],
  [5.5, "IST"],
  [1, "CET MET MEZ BST WEST WAT IST"],
  [2, "CEST MEST MESZ EET CAT SAST IST"],
  [3, "EEST MSK EAT IDT TRT AST"],
  [3.5, "IRST"],
  [4, "MSD GST"],
  [5, "PKT"],
  [5.75, "NPT"],
  [7, "ICT WIB"],
  [8, "HKT SGT MYT PHT AWST WITA CST PST"],
  [9, "JST KST WIT"],
  [9.5, "ACST"],
  [10, "AEST"],
  [10.5, "ACDT"],
  [11, "AEDT"],
  [12, "NZST"],
  [13, "NZDT"],
];

const offsetsByName = new Map<string, number[]>();
for (const [hours, names] of ABBREVIATIONS) {
  for (const name of names.split(" ")) offsetsByName.set(name, [...(offsetsByName.get(name) ?? []), hours * 3600]);
}

const regions = new Map<string, Zone | undefined>();

function region(name: string): Zone | undefined {
  if (regions.has(name)) return regions.get(name);
  if (regions.size >= 1000) regions.clear();
  try {
    regions.set(name, Zone.named(name));
  } catch {
    regions.set(name, undefined);
  }
  return regions.get(name);
}

/** The offset that `PDT` stands for, or the zone `Asia/Tokyo`. `CST` is China's time if `usualZone` is China's. */
export function zoneByName(name: string, usualZone: Zone): number | Zone | undefined {
  if (name.includes("/")) return region(name);
  const offsets = offsetsByName.get(name.toUpperCase());
  if (!offsets || offsets.length === 1) return offsets?.[0];
  const present = Date.now() / 1000;
  const seasons = [usualZone.offsetAt(present), usualZone.offsetAt(present - 183 * 86_400)];
  return offsets.find((offset) => seasons.includes(offset)) ?? offsets[0];
}
