import { box, element, heading } from "./dom";
import type { Dragging } from "./dragging";
import type { ChainMessage, Edit, Item } from "./messages";

/** Every block and measure by family. A click or Enter adds one at the last place that fits. */
export class Palette {
  readonly node = box("ds-palette");

  constructor(
    private readonly dragging: Dragging,
    private readonly edit: (edit: Edit) => void,
  ) {}

  show({ palette, links }: ChainMessage): void {
    const families = palette.map(({ family, items }) =>
      box(
        "ds-family",
        box("ds-family-name", family),
        ...items.map((item) => this.chip(item, item.fits.at(-1) ?? links.length - 1)),
      ),
    );
    this.node.replaceChildren(heading("Blocks"), box("ds-families", ...families));
  }

  private chip(item: Item, slot: number): HTMLElement {
    const add = () => this.edit({ type: "drop", item: item.name, slot });
    // Firefox cannot drag a real button.
    const chip = element(
      "div",
      { className: "ds-chip", role: "button", tabIndex: 0, title: item.summary, onclick: add },
      item.name,
    );
    chip.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      add();
    };
    chip.dataset.focus = `chip ${item.name}`;
    chip.classList.toggle("ds-measure", item.isMeasure);
    chip.classList.toggle("ds-unfit", item.fits.length === 0);
    this.dragging.attach(chip, item.name, item);
    return chip;
  }
}
