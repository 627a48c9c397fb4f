import type { WidgetManager } from "./bqplot";
import { Chain } from "./chain";
import { DataBar } from "./data-bar";
import { box, heading } from "./dom";
import type { ChainMessage, DataMessage, Edit, Message, Request, RunMessage } from "./messages";
import { STATE_EVENT } from "./messages";
import { Palette } from "./palette";
import { Pictures } from "./pictures";
import { Results } from "./results";
import { Status } from "./status";

/** The whole builder. It holds no rules: it asks the kernel and shows the answers. */
export class View {
  readonly node: HTMLElement;
  private readonly data = new DataBar((choice) => this.ask({ type: "choose", ...choice }));
  private readonly chain = new Chain(
    (edit) => this.edit(edit),
    (text) => this.ask({ type: "write", text }),
  );
  private readonly palette = new Palette(this.chain.dragging, (edit) => this.edit(edit));
  private readonly status = new Status((type) => this.ask({ type }));
  private readonly pictures: Pictures;
  private readonly results: Results;
  private shown?: ChainMessage;
  private chosen?: DataMessage;

  constructor(
    manager: WidgetManager,
    private readonly send: (request: Request) => void,
  ) {
    this.pictures = new Pictures(manager);
    this.results = new Results(manager);
    const top = box("ds-top", heading("Result"), this.status.node);
    const output = box("ds-output", top, this.results.node, this.pictures.node);
    const columns = box("ds-columns", this.palette.node, this.chain.node, output);
    this.node = box("ds-builder mathjax_ignore", this.data.node, this.status.waiting, columns);
    // Otherwise "d d" on a focused button deletes the notebook's cell.
    this.node.addEventListener("keydown", (event) => event.stopPropagation());
    this.ask({ type: "hello" });
  }

  receive(message: Message, buffers: DataView[]): void {
    switch (message.type) {
      case "data":
        return this.keepingFocus(() => this.showData(message));
      case "chain":
        return this.keepingFocus(() => this.showChain(message));
      case "refused":
        return this.chain.tell(message.text);
      case "answered":
        return this.status.answered();
      default:
        if (message.run === this.shown?.run) this.showRun(message, buffers);
    }
  }

  close(): void {
    this.pictures.clear();
    this.results.clear();
  }

  private ask(request: Request): void {
    this.status.asked();
    this.send(request);
  }

  private edit(edit: Edit): void {
    this.ask({ ...edit, names: this.shown?.steps.map(({ name }) => name) ?? [] });
  }

  private showData(message: DataMessage): void {
    if (message.version !== this.chosen?.version) this.pictures.clear();
    this.chosen = message;
    this.data.show(message);
  }

  private showChain(message: ChainMessage): void {
    if (message.run === this.shown?.run) return this.palette.show(message);
    this.shown = message;
    this.palette.show(message);
    this.chain.show(message);
    this.pictures.begin(message.steps);
    this.results.clear(this.hint(message));
    this.status.running("running");
    const { real, others, window } = this.chosen ?? {};
    const detail = { recipe: message.recipe, selection: real && { real, others, window } };
    this.node.dispatchEvent(new CustomEvent(STATE_EVENT, { bubbles: true, detail }));
  }

  private showRun(message: RunMessage, buffers: DataView[]): void {
    switch (message.type) {
      case "picture":
        return this.pictures.add(message, buffers);
      case "check":
        return this.results.add(message);
      case "progress":
        return this.status.running(message.label, message.share);
      case "stopped":
        return this.status.stopped();
      case "failed":
        this.chain.blame(message.problem);
        return this.status.idle();
      case "done":
        this.results.finish(message);
        return this.status.idle();
    }
  }

  private hint({ steps, problem }: ChainMessage): string {
    if (this.chosen?.problem) return "Choose data that can be compared.";
    if (problem) return "Mend the marked block to get a result.";
    if (!this.chosen?.others.length) return "Tick a dataset to compare with the real one.";
    return steps.at(-1)?.isMeasure ? "" : "End the recipe in a distance to compare the datasets.";
  }

  /** Redraw without losing the user's place, or what they are halfway through typing. */
  private keepingFocus(redraw: () => void): void {
    const active = document.activeElement;
    const before = active instanceof HTMLElement && this.node.contains(active) ? active : null;
    redraw();
    if (!before?.dataset.focus || before.isConnected) return;
    const selector = `[data-focus="${CSS.escape(before.dataset.focus)}"]`;
    const after = this.node.querySelector<HTMLElement>(selector);
    after?.focus();
    if (before instanceof HTMLInputElement && after instanceof HTMLInputElement) {
      after.value = before.value;
    }
  }
}
