import { allReceipts, defineOutput, param, SettingError, WeightedTurns } from "../../lib/index.ts";

export default defineOutput({
  type: "roundrobin",
  summary: "Gives each batch to one of several outputs in turn, passing over those that are full.",
  params: {
    store: param.store("An output.", { weight: param.integer("Its share of the turns.", 0).default(1) }).many(1),
  },
  open({ store }) {
    const stores = store.filter(({ weight }) => weight > 0);
    if (stores.length === 0) throw new SettingError("weight", "every store has weight 0", "give one of them a weight");
    const turns = new WeightedTurns<(typeof stores)[number]>();
    const withRoom = (tag: string) => stores.filter(({ output }) => output.admits(tag));
    return {
      admits: (tag) => withRoom(tag).length > 0,
      emit: (batches) =>
        allReceipts(batches, (batch) => (turns.next(withRoom(batch.tag)) ?? turns.next(stores))?.output.emit([batch])),
    };
  },
});
