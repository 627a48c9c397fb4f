import { button } from "../controls";
import { box, element, fill, heading } from "../dom";
import type { Job } from "../jobs";
import type { ChainMessage, DataMessage } from "../messages";
import type { Inspector } from "../pictures/inspector";
import type { Posts } from "../posts";
import type { Context } from "./context";
import { distanceTable, type Row } from "./distances";
import { noteList } from "./findings";
import { Rating } from "./rating";

const FINDINGS_SHOWN = 3;

/** What the chain gives: each distance against its floor, and the step being inspected. */
export class ResultPane {
  readonly node: HTMLElement;
  private readonly hint = box("ds-hint");
  private readonly table = element("div", { className: "ds-result", ariaLive: "polite" });
  private readonly exports = box("");
  /** The distances that have come ahead of the report. */
  private readonly early = new Map<string, Row>();
  private readonly rate: HTMLButtonElement;

  constructor(
    private readonly context: Context,
    run: Job,
    inspector: Inspector,
  ) {
    const rating = new Rating(context);
    this.rate = button("Rate this recipe", () => rating.start());
    this.rate.title = "Plant known faults in the real data, and count those that the recipe finds";
    const top = box("ds-top", heading("Distance"), run.node, this.exports);
    this.node = box("ds-pane", top, this.hint, this.table, this.rate, rating.node, inspector.node);
  }

  begin(data: DataMessage, chain: ChainMessage): void {
    const isClosed = Boolean(chain.steps.at(-1)?.isMeasure);
    this.node.classList.toggle("ds-idle", !data.isReady);
    this.hint.textContent = hint(data, chain, isClosed);
    this.rate.hidden = !isClosed || Boolean(chain.problem);
    this.offer(chain.steps.length && !chain.problem ? ["python"] : []);
  }

  clear(): void {
    // Keep its room, so that the pictures below do not jump at every edit.
    this.table.style.minHeight = `${this.table.offsetHeight}px`;
    fill(this.table);
    this.early.clear();
  }

  add({ dataset, check }: Posts["check"]): void {
    this.early.set(dataset, { title: dataset, check, verdict: null });
    fill(this.table, distanceTable("Dataset", [...this.early.values()]));
  }

  /** No report will come. */
  settle(): void {
    this.table.style.minHeight = "";
  }

  show({ datasets, notes }: Posts["report"]): void {
    const rows = datasets.map(({ name, checks, verdict }) => ({
      title: name,
      check: checks[0]!,
      verdict,
    }));
    const findings = datasets.flatMap(({ name, findings, utility }) => [
      ...findings.slice(0, FINDINGS_SHOWN).map(({ text }) => `${name}: ${text}`),
      ...(utility ? [utility] : []),
    ]);
    const remarks = findings.map((text) => box("ds-hint", text));
    fill(this.table, distanceTable("Dataset", rows), ...remarks, noteList(notes));
    this.offer(["python", "command", "csv", "html"]);
  }

  private offer(kinds: Parameters<Context["exports"]["bar"]>[0]): void {
    fill(this.exports, this.context.exports.bar(kinds, { subject: "chain" }));
  }
}

function hint(data: DataMessage, { steps, problem }: ChainMessage, isClosed: boolean): string {
  if (problem) return "Mend the recipe to get a result.";
  if (!data.compared.length) {
    return "There is nothing to compare with yet. Tick or open a dataset above, or make one under Tools.";
  }
  if (!steps.length) {
    return "Run the default suite, pick a recipe from the gallery, or drag blocks into your own.";
  }
  return isClosed ? "" : "End the recipe in a distance to compare the datasets.";
}
