import { iconButton } from "./controls";
import { element, group, span } from "./dom";
import { icon } from "./icons";
import type { ChainMessage, DataMessage } from "./messages";

export type ToolbarActions = Record<"suite" | "undo" | "redo" | "open" | "save", () => void>;

export class Toolbar {
  readonly node: HTMLElement;
  private readonly buttons: Record<keyof ToolbarActions, HTMLButtonElement>;

  constructor(actions: ToolbarActions, kernel: HTMLElement) {
    const properties = { className: "ds-tool ds-run", onclick: actions.suite };
    const { suite, undo, redo, open, save } = (this.buttons = {
      suite: element("button", properties, icon("run"), "Run default suite"),
      undo: iconButton("undo", "Undo", actions.undo),
      redo: iconButton("redo", "Redo", actions.redo),
      open: iconButton("open", "Open a recipe", actions.open),
      save: iconButton("save", "Save the recipe", actions.save),
    });
    open.classList.add("ds-needs-host");
    const parts = [suite, span("ds-divider"), undo, redo, open, save, kernel];
    this.node = group("ds-toolbar", "Actions", ...parts);
  }

  show(data: DataMessage, chain: ChainMessage): void {
    const { suite, undo, redo, save } = this.buttons;
    suite.title = data.compared.length ? "Compare in every usual way" : "Choose two datasets first";
    // Not `disabled`, which would drop the focus.
    undo.ariaDisabled = String(!chain.canUndo);
    redo.ariaDisabled = String(!chain.canRedo);
    save.disabled = chain.steps.length === 0;
  }
}
