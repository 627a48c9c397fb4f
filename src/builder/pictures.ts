import { Chart, type WidgetManager } from "./bqplot";
import { drawColourBar, drawImage, drawLines } from "./charts";
import { box, element } from "./dom";
import type { PictureMessage, Step } from "./messages";

interface Row {
  /** The steps that led to it, as text. */
  origin: string;
  node: HTMLElement;
  charts: Chart[];
}

/** Each step's output, real beside the others. */
export class Pictures {
  readonly node = box("ds-pictures");
  private readonly rows: Row[] = [];
  private steps: Step[] = [];

  constructor(private readonly manager: WidgetManager) {}

  /** Start on a chain, keeping the pictures of its unchanged start. */
  begin(steps: Step[]): void {
    this.steps = steps;
    const changed = this.rows.findIndex(
      (row, at) => at > steps.length || row.origin !== this.origin(at),
    );
    if (changed >= 0) this.clear(changed);
  }

  clear(from = 0): void {
    for (const { node, charts } of this.rows.splice(from)) {
      charts.forEach((chart) => chart.close());
      node.remove();
    }
  }

  add(picture: PictureMessage, buffers: DataView[]): void {
    if (picture.position + 1 !== this.rows.length) return;
    const charts: Chart[] = [];
    const chart = (className: string) => {
      charts.push(new Chart(this.manager, box(`ds-chart ${className}`)));
      return charts.at(-1)!;
    };
    const isImage = picture.kind === "image";
    const panels: HTMLElement[] = picture.panels.map(({ name, rows }, at) => {
      const panel = chart(isImage ? "ds-image" : "ds-lines");
      (isImage ? drawImage : drawLines)(panel, picture, matrix(buffers[at]!, rows));
      const label = element("div", { className: "ds-panel-name", title: name }, name);
      return box("ds-panel", label, panel.node);
    });
    if (isImage) {
      const bar = chart("ds-colour-bar");
      drawColourBar(bar, picture);
      panels.push(bar.node);
    }
    const title = element("b", {}, this.steps[picture.position]?.text ?? "data");
    const axes = picture.axes.map(({ name }) => name).join(isImage ? " × " : ", a line per ");
    const caption = picture.caption ? `${axes} · ${picture.caption}` : axes;
    const node = box("ds-step", box("ds-caption", title, caption), box("ds-panels", ...panels));
    this.rows.push({ origin: this.origin(this.rows.length), node, charts });
    this.node.append(node);
  }

  private origin(length: number): string {
    return JSON.stringify(this.steps.slice(0, length).map(({ text }) => text));
  }
}

function matrix(buffer: DataView, rows: number): number[][] {
  const columns = buffer.byteLength / 8 / rows;
  return Array.from({ length: rows }, (_, row) =>
    Array.from({ length: columns }, (_, at) => buffer.getFloat64((row * columns + at) * 8, true)),
  );
}
