import { box, element } from "./dom";
import type { DataMessage, Selection } from "./messages";

/** Which dataset is real, which to compare with it, and the window. */
export class DataBar {
  readonly node = box("ds-data");

  constructor(private readonly choose: (selection: Selection) => void) {}

  show({ choices, real, others, window, problem }: DataMessage): void {
    const chosen: Selection = { real, others, window };
    const change = (part: Partial<Selection>) => this.choose({ ...Object.assign(chosen, part) });

    const options = choices.map(({ name, sizes }) =>
      element("option", { value: name, selected: name === real }, `${name} (${sizes.join(" × ")})`),
    );
    const realList = element("select", { name: "real" }, ...options);
    realList.onchange = () => change({ real: realList.value });

    const boxes = choices
      .filter(({ name }) => name !== real)
      .map(({ name, sizes }) => {
        const tick = element("input", { type: "checkbox", name, checked: others.includes(name) });
        tick.onchange = () => {
          const rest = chosen.others.filter((other) => other !== name);
          change({ others: tick.checked ? [...rest, name] : rest });
        };
        return element("label", { title: sizes.join(" × ") }, tick, name);
      });

    const steps = element("input", {
      type: "number",
      name: "window",
      min: "1",
      placeholder: "none",
      value: String(window ?? ""),
      title: "Cut a table's rows into sliding windows of this many steps",
    });
    steps.onchange = () => change({ window: steps.value ? Number(steps.value) : null });

    this.node.replaceChildren(
      element("label", {}, element("b", {}, "Real"), realList),
      element("label", {}, element("b", {}, "Window"), steps),
      box("ds-others", element("b", {}, "Compare with"), ...boxes),
      element("div", { className: "ds-problem", role: "alert" }, problem ?? ""),
    );
    for (const input of this.node.querySelectorAll<HTMLInputElement>("input, select")) {
      input.dataset.focus = `data ${input.type} ${input.name}`;
    }
  }
}
