import { disclosure, iconButton } from "../controls";
import { box, element, span } from "../dom";
import { remembered } from "../focus";
import { form } from "../form";
import type { Step } from "../messages";
import type { Edit } from "../requests";

const KEYS = "Alt+ArrowUp Alt+ArrowDown Delete";

export interface CardActions {
  edit: (edit: Edit) => void;
  select: (position: number) => void;
  /** One place up or down. */
  move: (position: number, step: number) => void;
}

/** One step of the chain. At position -1, with no step, it is the data. */
export class Card {
  readonly node: HTMLElement;
  readonly handle: HTMLElement;
  readonly name: HTMLElement;
  readonly thumbnails = box("ds-thumbnails");
  private readonly fields?: HTMLElement;

  constructor(position: number, step: Step | null, actions: CardActions, isOpen: boolean) {
    const settings = step && span("ds-settings", step.text.slice(step.name.length));
    // Firefox cannot drag a real button.
    const properties = { className: "ds-name", role: "button", tabIndex: 0 };
    this.name = element(
      "div",
      { ...properties, title: step?.summary ?? "" },
      step?.name ?? "data",
      settings,
    );
    remembered(this.name, `step ${position}`);
    this.handle = box("ds-handle", this.name, this.thumbnails);
    this.handle.onclick = ({ target }) => {
      if (!(target as Element).closest("button")) actions.select(position);
    };
    this.node = box(step ? "ds-card" : "ds-card ds-source", this.handle);
    this.node.classList.toggle("ds-measure", step?.isMeasure ?? false);
    const remove = () => actions.edit({ type: "remove", position });
    this.name.onkeydown = (event) => {
      const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (event.key === "Enter" || event.key === " ") actions.select(position);
      else if (step && direction && event.altKey) actions.move(position, direction);
      else if (step && (event.key === "Delete" || event.key === "Backspace")) remove();
      else return;
      event.preventDefault();
    };
    if (!step) return;

    this.name.ariaKeyShortcuts = KEYS;
    const fields = form(step.fields, `field ${position}`, (name, text) =>
      actions.edit({ type: "set", position, name, text }),
    );
    const toggle = disclosure(`Parameters of ${step.name}`, fields, isOpen);
    toggle.disabled = step.fields.length === 0;
    this.handle.append(toggle, iconButton("remove", `Remove ${step.name}`, remove));
    this.node.append((this.fields = fields));
  }

  get isOpen(): boolean {
    return this.fields?.hidden === false;
  }

  blame(problem: HTMLElement): void {
    this.node.querySelector(".ds-problem")?.remove();
    this.node.classList.add("ds-broken");
    this.node.append(problem);
  }
}
