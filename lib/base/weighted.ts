/** Takes turns in proportion to weights, evenly spread: the smooth weighted round robin. */
export class WeightedTurns<Item extends { readonly weight: number }> {
  private readonly credits = new WeakMap<Item, number>();

  /** Whose turn it is among `candidates`. Undefined if there are none. */
  next(candidates: readonly Item[]): Item | undefined {
    let chosen: Item | undefined;
    let most = Number.NEGATIVE_INFINITY;
    let total = 0;
    for (const item of candidates) {
      const credit = (this.credits.get(item) ?? 0) + item.weight;
      this.credits.set(item, credit);
      total += item.weight;
      if (credit > most) [chosen, most] = [item, credit];
    }
    if (chosen) this.credits.set(chosen, most - total);
    return chosen;
  }
}
