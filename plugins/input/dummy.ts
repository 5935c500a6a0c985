import sample from "./sample.ts";

export default { ...sample, type: "dummy", summary: "The older name of `sample`." };
