import { defineOutput, param, SettingError, vrlParam } from "../../lib/index.ts";

const label = param.name("The label that it leads to.");

export default defineOutput({
  type: "exclusive_route",
  summary: "Hands each event to the label of the first route whose VRL condition is true.",
  params: {
    route: param
      .section("One way that events can take. Routes are tried in order.", {
        name: param.name("What to call it, for readers of the configuration.").optional(),
        condition: vrlParam.condition("What must hold for an event to take it."),
        "@label": label,
      })
      .many(1),
    unmatched: param
      .section("The way for events that take no route. Without it they are dropped, and counted.", { "@label": label })
      .optional(),
  },
  open({ route, unmatched }, context) {
    const names = route.flatMap(({ name }) => name ?? []);
    const repeated = names.find((name, index) => names.indexOf(name) < index);
    if (repeated) throw new SettingError("route", `two routes are named ${repeated}`);
    const routes = route.map((way) => ({ condition: way.condition, router: context.routerTo(way["@label"]) }));
    const otherwise = unmatched && context.routerTo(unmatched["@label"]);
    return {
      bounded: routes.every(({ condition }) => condition.bounded),
      each(event) {
        const router = routes.find(({ condition }) => condition.test(event))?.router ?? otherwise;
        if (router) router.events.addEvent(event);
        else context.counters.drop("no_route", 1);
      },
    };
  },
});
