/**
 * bqplot figures whose models exist in the browser alone.
 *
 * Their data comes in our own messages, so a late result can be dropped and no picture travels
 * as widget state.
 */

interface Model {
  model_id: string;
  close(commClosed: boolean): Promise<void>;
}

interface LuminoWidget {
  constructor: { attach(widget: LuminoWidget, host: HTMLElement): void };
  processMessage(message: { type: string }): void;
}

/** The part of Jupyter's widget manager that anywidget hands over but does not declare. */
export interface WidgetManager {
  new_model(options: Record<string, string>, state: object): Promise<Model>;
  create_view(model: Model): Promise<{ luminoWidget: LuminoWidget }>;
}

type Reference = string;
type State = Record<string, unknown>;

const VERSIONS = { bqplot: "^0.6", bqscales: "^0.3" };
const TICK_STYLE = { "font-size": "10px" };

export class Chart {
  private readonly models: Model[] = [];
  private drawing: Promise<void> = Promise.resolve();
  private widget?: LuminoWidget;
  private closed = false;

  constructor(
    private readonly manager: WidgetManager,
    readonly node: HTMLElement,
  ) {}

  scale(state: State = {}, kind = "LinearScale"): Promise<Reference> {
    return this.add("bqscales", kind, { allow_padding: false, ...state });
  }

  mark(kind: "HeatMap" | "Lines" | "Scatter", state: State): Promise<Reference> {
    return this.add("bqplot", kind, state);
  }

  axis(scale: Reference, side: string, state: State = {}, kind = "Axis"): Promise<Reference> {
    const plain = { grid_lines: "none", tick_style: TICK_STYLE, tick_labels: {} };
    return this.add("bqplot", kind, { scale, side, ...plain, ...state });
  }

  /** Draw the figure that `describe` builds from scales, marks and axes. */
  draw(describe: () => Promise<State>): void {
    this.drawing = this.figure(describe).catch((error: unknown) => {
      this.node.textContent = `bqplot could not draw this: ${String(error)}`;
    });
  }

  close(): void {
    this.closed = true;
    // Its node may have left the page already, and Lumino refuses to detach such a one.
    this.widget?.processMessage({ type: "after-detach" });
    void this.drawing.then(() => Promise.all(this.models.map((model) => model.close(true))));
  }

  private async figure(describe: () => Promise<State>): Promise<void> {
    const unit = { min: 0, max: 1 };
    await this.add("bqplot", "Figure", {
      ...(await describe()),
      scale_x: await this.scale(unit),
      scale_y: await this.scale(unit),
      padding_y: 0,
      display_toolbar: false,
    });
    const { luminoWidget } = await this.manager.create_view(this.models.at(-1)!);
    // A figure measures itself when attached, and a notebook may hold a cell off screen.
    while (!this.closed && !this.node.offsetWidth) {
      await new Promise((resume) => setTimeout(resume, 200));
    }
    if (this.closed) return;
    this.widget = luminoWidget;
    luminoWidget.constructor.attach(luminoWidget, this.node);
  }

  private async add(module: keyof typeof VERSIONS, kind: string, state: State): Promise<Reference> {
    const model = await this.manager.new_model(
      {
        model_id: crypto.getRandomValues(new Uint32Array(4)).join("-"),
        model_name: `${kind}Model`,
        model_module: module,
        model_module_version: VERSIONS[module],
      },
      state,
    );
    this.models.push(model);
    return `IPY_MODEL_${model.model_id}`;
  }
}
