import type { IDocumentManager } from "@jupyterlab/docmanager";
import type { NotebookPanel } from "@jupyterlab/notebook";
import { OutputAreaModel, SimplifiedOutputArea } from "@jupyterlab/outputarea";
import type { Kernel } from "@jupyterlab/services";
import type { Drag } from "@lumino/dragdrop";
import { Panel } from "@lumino/widgets";

import { CONNECT_EVENT, type Connection } from "../builder/host";
import type { Ask, Request } from "../builder/requests";
import { kernelPath, METADATA, PanelHost } from "./hosts";

const DRAGGED_FILES = "application/x-jupyter-icontents";
const NO_KERNEL = "The notebook has no kernel just now. The builder returns with it.";
const WAITING = "Waiting for the notebook's kernel, which may be running a cell…";

/** A builder that runs on one notebook's kernel, and comes back when that kernel restarts. */
export class BuilderPanel extends Panel {
  private readonly output: SimplifiedOutputArea;
  private readonly queued: Request[] = [];
  private ask?: Ask;
  /** What the kernel knows this panel by, once it has a builder for it. */
  private key?: string;

  constructor(
    readonly notebook: NotebookPanel,
    documents: IDocumentManager,
  ) {
    super();
    this.addClass("datasim-panel");
    this.output = new SimplifiedOutputArea({
      model: new OutputAreaModel({ trusted: true }),
      rendermime: notebook.content.rendermime,
    });
    this.addWidget(this.output);
    this.node.addEventListener(CONNECT_EVENT, (event) => {
      const connection = (event as CustomEvent<Connection>).detail;
      connection.host = new PanelHost(notebook, documents);
      this.ask = connection.ask;
      this.queued.splice(0).forEach(connection.ask);
    });
    this.acceptFiles();

    const session = notebook.sessionContext;
    session.kernelChanged.connect(() => this.forget(this.kernel ? WAITING : NO_KERNEL), this);
    session.statusChanged.connect((_, status) => this.follow(status), this);
    this.forget(WAITING);
    void session.ready.then(() => this.follow(this.kernel?.status ?? "dead"));
  }

  /** Files of the file browser: recipes or data. */
  open(paths: string[], asReal: boolean | null): void {
    const request: Request = { type: "open", paths: paths.map(kernelPath), asReal };
    if (this.ask) this.ask(request);
    else this.queued.push(request);
  }

  dispose(): void {
    if (this.isDisposed) return;
    super.dispose();
    if (this.key) this.call("close_panel", this.key);
  }

  private get kernel(): Kernel.IKernelConnection | undefined {
    const kernel = this.notebook.sessionContext.session?.kernel;
    return kernel && !kernel.isDisposed ? kernel : undefined;
  }

  private acceptFiles(): void {
    for (const type of ["lm-dragenter", "lm-dragover", "lm-drop"]) {
      this.node.addEventListener(type, (event) => {
        const drag = event as Drag.Event;
        const paths = drag.mimeData.getData(DRAGGED_FILES) as string[] | undefined;
        if (!paths) return;
        drag.preventDefault();
        drag.stopPropagation();
        drag.dropAction = drag.proposedAction;
        if (type === "lm-drop") this.open(paths, null);
      });
    }
  }

  private follow(status: Kernel.Status): void {
    if (status === "restarting" || status === "autorestarting" || status === "dead") {
      // The widget would look alive, but nothing would answer it.
      this.forget(NO_KERNEL);
    } else if (status === "idle" && !this.key) {
      this.start();
    }
  }

  private forget(reason: string): void {
    this.key = this.ask = undefined;
    this.say(reason);
  }

  private say(text: string): void {
    this.output.model.clear();
    this.output.model.add({ output_type: "stream", name: "stdout", text });
  }

  private start(): void {
    const { context, model } = this.notebook;
    const state = JSON.stringify({ ...(model?.getMetadata(METADATA) as object) });
    const future = this.isDisposed ? undefined : this.call("show_panel", context.path, state);
    if (!future) return;
    this.key = context.path;
    this.output.future = future;
    this.say("Starting the builder…");
    this.output.model.clear(true);
  }

  private call(name: string, ...texts: string[]) {
    // A JSON string is also a Python string, and cannot break out of its quotes.
    const quoted = texts.map((text) => JSON.stringify(text)).join(", ");
    const code = `__import__("datasim_widgets").${name}(${quoted})`;
    return this.kernel?.requestExecute({ code, store_history: false, stop_on_error: false });
  }
}
