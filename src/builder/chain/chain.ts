import { box, element, fill, group, heading, span, status } from "../dom";
import type { ChainMessage, Link, Problem, Step } from "../messages";
import { problemBox } from "../notices";
import type { Picture } from "../pictures/picture";
import { thumbnails } from "../pictures/thumbnails";
import type { Edit } from "../requests";
import { Card } from "./card";
import { Dragging } from "./dragging";

export interface ChainActions {
  edit: (edit: Edit) => void;
  write: (text: string) => void;
  select: (position: number) => void;
}

/** The recipe as cards from top to bottom, with the shape on every link, and as text. */
export class Chain {
  private readonly list = box("ds-chain");
  private readonly refusal = box("ds-refusal");
  private readonly spoken = status("ds-spoken");
  private readonly text = element("textarea", {
    className: "ds-text",
    ariaLabel: "Recipe text",
    placeholder: "Or type it: gaf | mean",
    spellcheck: false,
    rows: 1,
  });
  readonly node = group(
    "ds-recipe",
    "Recipe",
    box("ds-top", heading("Recipe")),
    this.list,
    this.refusal,
    this.text,
    this.spoken,
  );
  readonly dragging: Dragging;
  private cards = new Map<number, Card>();
  private steps: Step[] = [];
  private recipe = "";
  private isTyping = false;
  private movedTo: number | null = null;

  constructor(private readonly actions: ChainActions) {
    this.dragging = new Dragging(this.node, (item, slot) =>
      actions.edit({ type: "drop", item, slot }),
    );
    this.text.oninput = () => (this.isTyping = true);
    this.text.onblur = () => this.commitText();
    this.text.onkeydown = (event) => {
      if (event.key === "Escape") this.revertText();
      if (event.key !== "Enter" || event.shiftKey) return;
      event.preventDefault();
      this.commitText();
    };
  }

  /** The recipe as the user last left it, which the kernel may not have seen yet. */
  get written(): string {
    return this.text.value;
  }

  get names(): string[] {
    return this.steps.map(({ name }) => name);
  }

  show({ steps, links, recipe, problem }: ChainMessage): void {
    const actions = { ...this.actions, move: (at: number, step: number) => this.move(at, step) };
    const changed = steps.findIndex((step, at) => step.text !== this.steps[at]?.text);
    const cards = [null, ...steps].map((step, index) => {
      const at = index - 1;
      const wasOpen = this.steps[at]?.name === step?.name && Boolean(this.cards.get(at)?.isOpen);
      const card = new Card(at, step, actions, wasOpen);
      if (step) this.dragging.attach(card.handle, at);
      const pictures = changed < 0 || at < changed ? this.cards.get(at)?.thumbnails.children : [];
      card.thumbnails.append(...(pictures ?? []));
      return card;
    });
    this.cards = new Map(cards.map((card, index) => [index - 1, card]));
    Object.assign(this, { steps, recipe });
    const slots = links.map((link, at) => slot(link, at === steps.length, at === 0));
    fill(this.list, ...cards.flatMap((card, at) => [card.node, slots[at]]));
    if (!this.isTyping) this.revertText();
    this.spoken.textContent = `${recipe || "Empty recipe"}: ${links.at(-1)?.shape ?? ""}`;
    fill(this.refusal);
    if (problem) this.blame(problem);
  }

  /** After a move by keyboard, the focus goes with the card. */
  followMove(): void {
    if (this.movedTo !== null) this.cards.get(this.movedTo)?.name.focus();
    this.movedTo = null;
  }

  markSelected(position: number): void {
    this.cards.forEach((card, at) => (card.name.ariaCurrent = at === position ? "true" : null));
  }

  showPicture(picture: Picture): void {
    const card = this.cards.get(picture.position);
    if (card) fill(card.thumbnails, ...thumbnails(picture));
  }

  forgetPictures(): void {
    this.cards.forEach((card) => fill(card.thumbnails));
  }

  /** Show why an edit was refused. */
  refuse(problem: Problem): void {
    this.movedTo = null;
    fill(this.refusal, problemBox(problem, this.actions.write));
    this.refusal.scrollIntoView({ block: "nearest" });
  }

  /** Show a problem on the block that has it. */
  blame(problem: Problem): void {
    const card = problem.position === null ? undefined : this.cards.get(problem.position);
    if (card) card.blame(problemBox(problem, this.actions.write));
    else fill(this.refusal, problemBox(problem, this.actions.write));
  }

  private move(position: number, step: number): void {
    if (!this.steps[position + step]) return;
    this.movedTo = position + step;
    this.actions.edit({ type: "drop", item: position, slot: position + (step > 0 ? 2 : -1) });
  }

  private commitText(): void {
    if (!this.isTyping) return;
    this.isTyping = false;
    fill(this.refusal);
    this.actions.write(this.text.value);
  }

  private revertText(): void {
    this.isTyping = false;
    this.text.value = this.recipe;
    fill(this.refusal);
  }
}

function slot(link: Link | null, isLast: boolean, isFirst: boolean): HTMLElement {
  const hint = isFirst ? "Drag a block here" : "Drag a block or a distance here";
  return box(
    "ds-slot",
    box(
      "ds-link",
      link &&
        span("ds-shape", ...link.shape.split(/(?<=,) /).flatMap((axis) => [span("", axis), " "])),
      link && span("ds-size", `rank ${link.rank} · ${link.size}`),
    ),
    isLast && box("ds-end", hint),
  );
}
