import { disclosure, dropDown, iconButton, labelled, option, tickBox } from "../controls";
import { box, element, fill, group, span } from "../dom";
import { remembered } from "../focus";
import type { DataMessage } from "../messages";
import { moreOptions, numberOption, type Choose } from "./options";
import { greeting } from "./welcome";

const EXAMPLE = "example: real";

const sizeText = (sizes: (number | null)[]) => sizes.map((size) => size ?? "?").join(" × ");

/** Which dataset is real, which to compare with it, and how to read them. */
export class DataBar {
  readonly node = group("ds-data", "Data");
  readonly welcome = box("ds-welcome");
  private readonly options = element("div", { className: "ds-options", hidden: true });

  constructor(
    private readonly choose: Choose,
    private readonly pick: (asReal: boolean) => void,
  ) {}

  show(data: DataMessage): void {
    const { choose, options } = this;
    const toggle = disclosure("More options", options, !options.hidden);
    const open = this.opener("open", "Open a file as the real data", true);
    const steps = data.takesWindow && numberOption("window", data.selection, choose);
    fill(
      this.node,
      box("ds-group", labelled("Real", this.realList(data)), open),
      data.selection.real !== null && this.others(data),
      box("ds-group", steps, toggle),
      fill(options, ...moreOptions(data, choose)),
    );
    const useExample = () => choose({ real: EXAMPLE });
    fill(
      this.welcome,
      greeting(data, useExample, () => this.pick(true)),
    );
  }

  private realList({ offers, selection: { real } }: DataMessage): HTMLElement {
    const names = offers.map(({ name }) => name);
    const options = [
      real === null && option("", "none yet"),
      real !== null && !names.includes(real) && option(real, `${real} (missing)`),
      ...offers.map(({ name, sizes }) => option(name, `${name} (${sizeText(sizes)})`)),
      !names.includes(EXAMPLE) && option(EXAMPLE, "example data"),
    ];
    const list = dropDown("real", options, real ?? "", (real) => this.choose({ real }));
    return remembered(list, "real");
  }

  private others({ offers, selection: { real, others, holdout } }: DataMessage): HTMLElement {
    const sizes = new Map(offers.map(({ name, sizes }) => [name, sizeText(sizes)]));
    const names = new Set([...sizes.keys(), ...others]);
    names.delete(real ?? "");
    if (holdout && !others.includes(holdout)) names.delete(holdout);
    let ticked = others;
    const boxes = [...names].map((name) => {
      const tick = tickBox({ value: name, checked: others.includes(name) }, (isTicked) => {
        ticked = [...ticked.filter((other) => other !== name), ...(isTicked ? [name] : [])];
        this.choose({ others: ticked });
      });
      return labelled(name, remembered(tick, `other ${name}`), sizes.get(name) ?? "missing");
    });
    const add = this.opener("add", "Open files to compare", false);
    return group(
      "ds-group ds-others",
      "Compare with",
      span("ds-label", "Compare with"),
      box("ds-ticks", ...boxes, !boxes.length && span("ds-faint", "nothing yet"), add),
    );
  }

  private opener(icon: "open" | "add", label: string, asReal: boolean): HTMLElement {
    const open = iconButton(icon, label, () => this.pick(asReal));
    open.classList.add("ds-needs-host");
    return open;
  }
}
