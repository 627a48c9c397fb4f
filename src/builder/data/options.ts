import { dropDown, labelled, option, textField, tickBox } from "../controls";
import type { Child } from "../dom";
import { remembered } from "../focus";
import type { DataMessage, Selection } from "../messages";

export type Choose = (changes: Partial<Selection>) => void;

const HELP = {
  window: "Cut a series into sliding windows of this many steps. Leave it empty for a table.",
  entity: "For many series in one table: the column that says whose each row is.",
  time: "The column that puts the rows in order.",
  holdout: "Real data that the generator never saw. It shows how close honest data comes.",
  target: "A column to predict with a model trained on each dataset.",
  tolerance:
    "Accept differences up to this size: in standard deviations for the suite, " +
    "otherwise in the units of the distance.",
  seed: "The same seed gives the same numbers.",
  scale: "Divide each feature by its spread in the real data.",
  paired: "The rows of the datasets correspond, in order.",
};
const NUMBERS = {
  window: { label: "Window", empty: null, min: "1", step: "1" },
  tolerance: { label: "tolerance", empty: 0, min: "0", step: "any" },
  seed: { label: "seed", empty: 0, min: "0", step: "1" },
};

/** The options of `compare` that are seldom changed. */
export function moreOptions({ selection, columns, offers }: DataMessage, choose: Choose): Child[] {
  const oneOf = (name: "entity" | "time" | "target" | "holdout", offered: string[]) => {
    const chosen = String(selection[name] ?? "");
    const names = [...new Set([...offered, chosen])].filter(Boolean);
    const options = [option("", "none"), ...names.map((each) => option(each))];
    const list = dropDown(name, options, chosen, (value) => choose({ [name]: value || null }));
    return names.length > 0 && labelled(name, remembered(list, name), HELP[name]);
  };
  const flag = (name: "scale" | "paired") => {
    const tick = tickBox({ name, checked: selection[name] }, (is) => choose({ [name]: is }));
    return labelled(name, remembered(tick, name), HELP[name]);
  };
  const datasets = offers.map(({ name }) => name).filter((name) => name !== selection.real);
  return [
    oneOf("entity", columns),
    oneOf("time", columns),
    oneOf("holdout", datasets),
    oneOf("target", columns),
    numberOption("tolerance", selection, choose),
    numberOption("seed", selection, choose),
    flag("scale"),
    flag("paired"),
  ];
}

export function numberOption(
  name: keyof typeof NUMBERS,
  selection: Selection,
  choose: Choose,
): HTMLElement {
  const { label, empty, min, step } = NUMBERS[name];
  const [value, placeholder] = [String(selection[name] ?? ""), String(empty ?? "none")];
  const field = textField({ type: "number", name, min, step, value, placeholder }, (text) =>
    choose({ [name]: text ? Number(text) : empty }),
  );
  return labelled(label, remembered(field, name), HELP[name]);
}
