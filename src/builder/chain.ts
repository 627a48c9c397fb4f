import { box, element, heading } from "./dom";
import { Dragging } from "./dragging";
import { form } from "./form";
import type { ChainMessage, Edit, Link, Problem, Step } from "./messages";

/** The recipe as cards from top to bottom, with the shape on every link. */
export class Chain {
  private readonly list = box("ds-chain");
  private readonly notice = element("div", { className: "ds-problem", role: "alert" });
  private readonly text = element("textarea", {
    className: "ds-text",
    ariaLabel: "Recipe text",
    placeholder: "Or type: gaf | mean | euclidean",
    spellcheck: false,
  });
  readonly node = box("ds-recipe", heading("Recipe"), this.list, this.notice, this.text);
  readonly dragging: Dragging;
  private cards: HTMLElement[] = [];
  private opened: { position: number; name: string } | null = null;

  constructor(
    private readonly edit: (edit: Edit) => void,
    write: (text: string) => void,
  ) {
    this.dragging = new Dragging(this.node, (item, slot) => edit({ type: "drop", item, slot }));
    this.text.onchange = () => write(this.text.value);
    this.text.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.text.blur();
    };
  }

  show({ steps, links, recipe, problem }: ChainMessage): void {
    this.cards = steps.map((step, position) => this.card(step, position));
    const rows = Array.from({ length: steps.length + 1 }, (_, at) => [
      at < links.length ? slot(links[at] ?? null, at === steps.length, at === 0) : undefined,
      this.cards[at],
    ]);
    this.list.replaceChildren(box("ds-source", "data"), ...rows.flat().filter((row) => !!row));
    this.text.value = recipe;
    this.tell("");
    if (problem) this.blame(problem);
  }

  /** Show why something was refused. */
  tell(text: string): void {
    this.notice.textContent = text;
  }

  /** Show a problem on the block that has it. */
  blame({ text, position }: Problem): void {
    const card = this.cards[position ?? -1];
    if (!card) return this.tell(text);
    card.querySelector(".ds-problem")?.remove();
    card.classList.add("ds-broken");
    card.append(element("div", { className: "ds-problem", role: "alert" }, text));
  }

  private card(step: Step, position: number): HTMLElement {
    const fields = form(step.fields, position, (name, text) =>
      this.edit({ type: "set", position, name, text }),
    );
    const toggle = element("button", { ariaLabel: `Parameters of ${step.name}` }, "edit");
    const open = (isOpen: boolean) => {
      fields.hidden = !isOpen;
      toggle.ariaExpanded = String(isOpen);
    };
    open(this.opened?.position === position && this.opened.name === step.name);
    toggle.hidden = step.fields.length === 0;
    toggle.onclick = () => {
      this.opened = fields.hidden ? { position, name: step.name } : null;
      open(Boolean(this.opened));
    };
    fields.addEventListener("focusin", () => (this.opened = { position, name: step.name }));
    const remove = element("button", { ariaLabel: `Remove ${step.name}`, title: "Remove" }, "×");
    remove.onclick = () => this.edit({ type: "remove", position });
    const title = element("span", { className: "ds-name", title: step.summary }, step.text);
    const handle = box("ds-handle", title, toggle, remove);
    this.dragging.attach(handle, position, step);
    return box(step.isMeasure ? "ds-card ds-measure" : "ds-card", handle, fields);
  }
}

function slot(link: Link | null, isLast: boolean, isFirst: boolean): HTMLElement {
  const label = link
    ? [box("ds-shape", link.shape), box("ds-size", `rank ${link.rank} · ${link.size}`)]
    : [];
  const hint = isFirst ? "Drag a block here" : "Drag a block or a distance here";
  return box("ds-slot", box("ds-link", ...label), ...(isLast ? [box("ds-end", hint)] : []));
}
