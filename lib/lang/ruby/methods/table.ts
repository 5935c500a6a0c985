// How methods are declared. A key lists names, then how many arguments they take: "split(0-2)", "push append(0+)",
// and nothing for none. A name may appear again with another count.
import type { Block, Ruby } from "../values.ts";

/** An argument that was left out is undefined, so an optional one has a default. */
export type Method<Self> = (self: Self, ...args: Ruby[]) => Ruby | undefined;
export type BlockMethod<Self> = (self: Self, block: Block, ...args: Ruby[]) => Ruby | undefined;

export type Methods<Self> = Readonly<Record<string, Method<Self>>>;
export type BlockMethods<Self> = Readonly<Record<string, BlockMethod<Self>>>;

/** Methods by name, whose receiver is taken on trust. */
export class Table {
  private readonly entries: { name: string; block: boolean; least: number; most: number; method: unknown }[] = [];

  /** Of two methods that fit a call, the one that was added first is used. */
  add<Self>(methods: Methods<Self>, blockMethods: BlockMethods<Self> = {}): this {
    for (const group of [methods, blockMethods]) {
      for (const [key, method] of Object.entries(group)) {
        const [, names = "", least = 0, open, upTo] = /^(.*?)(?:\((\d)(?:(\+)|-(\d))?\))?$/.exec(key) ?? [];
        const most = open ? Number.POSITIVE_INFINITY : Number(upTo ?? least);
        for (const name of names.split(" "))
          this.entries.push({ name, block: group === blockMethods, least: Number(least), most, method });
      }
    }
    return this;
  }

  /** A method that takes a block gets it as its first argument. */
  find(name: string, count: number, block: boolean) {
    const entry = this.entries.find(
      (entry) => entry.name === name && entry.block === block && count >= entry.least && count <= entry.most,
    );
    return entry?.method as ((self: Ruby, ...args: (Ruby | Block)[]) => Ruby | undefined) | undefined;
  }

  get names(): string[] {
    return this.entries.map(({ name }) => name);
  }
}
