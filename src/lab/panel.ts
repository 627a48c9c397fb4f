import type { NotebookPanel } from "@jupyterlab/notebook";
import { OutputAreaModel, SimplifiedOutputArea } from "@jupyterlab/outputarea";
import type { Kernel } from "@jupyterlab/services";
import { Panel } from "@lumino/widgets";

import { STATE_EVENT } from "../builder/messages";

/** A builder that runs on one notebook's kernel, and comes back when that kernel restarts. */
export class BuilderPanel extends Panel {
  private readonly output: SimplifiedOutputArea;
  private state: unknown = {};
  private isStale = true;

  constructor(private readonly notebook: NotebookPanel) {
    super();
    this.addClass("datasim-panel");
    this.node.style.overflow = "auto";
    this.node.style.padding = "0 12px 12px";
    this.output = new SimplifiedOutputArea({
      model: new OutputAreaModel({ trusted: true }),
      rendermime: notebook.content.rendermime,
    });
    this.addWidget(this.output);
    this.node.addEventListener(STATE_EVENT, (event) => {
      this.state = (event as CustomEvent<unknown>).detail;
    });

    const session = notebook.sessionContext;
    session.kernelChanged.connect(() => this.forget("Waiting for the notebook's kernel…"), this);
    session.statusChanged.connect((_, status) => this.follow(status), this);
    this.forget("Waiting for the notebook's kernel…");
    void session.ready.then(() => this.follow(session.session?.kernel?.status ?? "unknown"));
  }

  private follow(status: Kernel.Status): void {
    if (status === "restarting" || status === "autorestarting" || status === "dead") {
      // The widget would look alive, but nothing would answer it.
      this.forget("The kernel stopped. The builder returns with it.");
    } else if (status === "idle" && this.isStale) {
      this.start();
    }
  }

  private forget(reason: string): void {
    this.isStale = true;
    this.say(reason);
  }

  private say(text: string): void {
    this.output.model.clear();
    this.output.model.add({ output_type: "stream", name: "stdout", text });
  }

  private start(): void {
    const kernel = this.notebook.sessionContext.session?.kernel;
    if (!kernel || this.isDisposed) return;
    this.isStale = false;
    // A JSON string is also a Python string, and cannot break out of its quotes.
    const state = JSON.stringify(JSON.stringify(this.state));
    const code = `__import__("datasim_widgets").show_panel(${state})`;
    const future = kernel.requestExecute({ code, store_history: false, stop_on_error: false });
    this.output.future = future;
    this.say("Starting the builder…");
    this.output.model.clear(true);
  }
}
