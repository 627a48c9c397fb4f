import { Chart, type WidgetManager } from "./bqplot";
import { drawAgainstFloor } from "./charts";
import { box, element } from "./dom";
import type { CheckMessage, DoneMessage } from "./messages";

const HEADINGS = ["Dataset", "Distance", "Real against real", "p", "Verdict"];

/** The table of distances, each drawn beside its noise floor. */
export class Results {
  readonly node = box("ds-results");
  private readonly checks = new Map<string, CheckMessage>();
  private readonly verdicts = new Map<string, HTMLElement>();
  private charts: Chart[] = [];

  constructor(private readonly manager: WidgetManager) {}

  /** Empty the table, and say what is needed to fill it. */
  clear(hint = ""): void {
    this.checks.clear();
    this.closeCharts();
    this.node.replaceChildren(box("ds-hint", hint));
  }

  add(check: CheckMessage): void {
    this.checks.set(check.dataset, check);
    this.closeCharts();
    const checks = [...this.checks.values()];
    const end = Math.max(...checks.flatMap(({ distance, floor }) => [distance, floor?.high ?? 0]));
    const head = element("tr", {}, ...HEADINGS.map((text) => element("th", {}, text)));
    this.node.replaceChildren(element("table", {}, head, ...checks.map((c) => this.row(c, end))));
  }

  finish({ verdicts, notes }: DoneMessage): void {
    for (const { dataset, verdict } of verdicts) {
      const badge = element("span", { className: `ds-verdict ds-${verdict}` }, verdict ?? "");
      if (verdict) this.verdicts.get(dataset)?.replaceChildren(badge);
    }
    this.node.querySelector(".ds-notes")?.remove();
    this.node.append(box("ds-notes", ...notes.map((note) => box("ds-hint", note))));
  }

  private row(check: CheckMessage, end: number): HTMLElement {
    const chart = new Chart(this.manager, box("ds-chart ds-against-floor"));
    chart.node.title = "The dot is the distance; the band is real against real.";
    drawAgainstFloor(chart, check, end);
    this.charts.push(chart);
    const verdict = element("td");
    this.verdicts.set(check.dataset, verdict);
    const numbers = element(
      "tr",
      {},
      element("td", {}, check.dataset),
      element("td", { className: "ds-distance" }, check.texts.distance),
      element("td", { className: "ds-floor" }, check.texts.floor),
      element("td", { className: "ds-p" }, check.texts.p_value),
      verdict,
    );
    const drawing = element("td", { colSpan: HEADINGS.length }, chart.node);
    return element("tbody", {}, numbers, element("tr", {}, drawing));
  }

  private closeCharts(): void {
    this.charts.forEach((chart) => chart.close());
    this.charts = [];
  }
}
