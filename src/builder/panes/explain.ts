import { button, labelled, option } from "../controls";
import { box, element, fill, span } from "../dom";
import type { Job } from "../jobs";
import type { PaletteMessage } from "../messages";
import type { Posts } from "../posts";
import type { Item } from "../requests";
import type { Context } from "./context";
import { trialView } from "./trial";

/** Any block or measure at work on a tiny array, from its declaration alone. */
export class ExplainPane {
  readonly node: HTMLElement;
  private readonly job: Job;
  private readonly list = element("select", { name: "explained" });
  private readonly words = box("ds-lesson");
  private readonly numbers = box("");
  private readonly notes = box("ds-lesson");
  private item: Item = "gaf";
  private subject = "";
  private isCurrent = false;

  constructor(private readonly context: Context) {
    this.job = context.jobs.add("explain", {
      reset: () => [this.words, this.numbers, this.notes].forEach((part) => fill(part)),
      lesson: (lesson) => this.showLesson(lesson),
      trial: (trial) => fill(this.numbers, trialView(trial)),
    });
    this.list.onchange = () => {
      this.choose(this.list.value, this.list.value);
      this.reveal();
    };
    const top = box("ds-top", labelled("Block", this.list), this.job.node);
    this.node = box("ds-pane", top, this.words, this.numbers, this.notes);
  }

  offer({ families }: PaletteMessage): void {
    const chosen = this.list.value;
    const groups = families.map(({ name, blocks }) =>
      element("optgroup", { label: name }, ...blocks.map((block) => option(block.name))),
    );
    fill(this.list, ...groups).value = chosen;
    this.isCurrent = false;
  }

  /** `subject` is any text that changes whenever the explanation would. */
  choose(item: Item, subject: string): void {
    if (item !== this.item || subject !== this.subject) this.isCurrent = false;
    Object.assign(this, { item, subject });
  }

  reveal(): void {
    if (!this.isCurrent) this.job.start({ job: "explain", item: this.item });
    this.isCurrent = true;
  }

  private showLesson(lesson: Posts["lesson"]): void {
    this.list.value = lesson.name;
    const line = (name: string, content: string | HTMLElement) =>
      content && box("ds-fact", span("ds-faint", name), content);
    const example = () => this.context.openRecipe(lesson.example);
    fill(
      this.words,
      element("p", {}, lesson.summary),
      lesson.formula && box("ds-formula", lesson.formula),
    );
    fill(
      this.notes,
      ...lesson.details.map((text) => element("p", {}, text)),
      line("Shape", lesson.shape && element("code", {}, lesson.shape)),
      line("Try", lesson.example && button(lesson.example, example, "ds-link-button ds-code")),
      line("Source", lesson.source),
    );
  }
}
