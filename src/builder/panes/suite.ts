import { button } from "../controls";
import { box, element, fill, folded, heading, span } from "../dom";
import type { Job } from "../jobs";
import type { DataMessage } from "../messages";
import type { Judgement, Posts } from "../posts";
import type { Context } from "./context";
import { badge, distanceTable, legend } from "./distances";
import { findingCards, noteList } from "./findings";

const FINDINGS_SHOWN = 4;

/** The default suite's verdicts and findings. */
export class SuitePane {
  readonly node: HTMLElement;
  private readonly job: Job;
  private readonly body = element("div", { className: "ds-suite", ariaLive: "polite" });
  private readonly exports = box("");
  private readonly invitation = box("ds-empty");

  constructor(private readonly context: Context) {
    this.job = context.jobs.add("suite", {
      reset: () => {
        fill(this.body);
        fill(this.exports);
        this.invitation.hidden = this.job.isWanted;
      },
      report: (report) => this.show(report),
    });
    const top = box("ds-top", heading("Default suite"), this.job.node, this.exports);
    this.node = box("ds-pane", top, this.invitation, this.body);
  }

  start(): void {
    this.job.start({ job: "suite" });
  }

  begin({ isReady, compared }: DataMessage): void {
    this.node.classList.toggle("ds-idle", !isReady);
    fill(
      this.invitation,
      "The suite runs many recipes at once, looks for copies, and says where each dataset differs.",
      box(
        "ds-actions",
        compared.length
          ? button("Run the suite", () => this.start(), "ds-primary")
          : "First tick or open a dataset to compare with, or make one under Tools.",
      ),
    );
  }

  private show({ datasets, notes }: Posts["report"]): void {
    const ranked = datasets.toSorted((one, other) => one.rank - other.rank);
    fill(this.body, ...ranked.map((dataset) => this.section(dataset)), noteList(notes));
    const subject = { subject: "suite" } as const;
    fill(this.exports, this.context.exports.bar(["python", "command", "csv", "html"], subject));
  }

  private section(dataset: Judgement): HTMLElement {
    const { name, rank, verdict, summary, utility, checks, findings } = dataset;
    const rows = checks.map((check) => {
      const open = () => this.context.openRecipe(check.recipe, name);
      const title = button(check.name ?? check.recipe, open, "ds-link-button");
      return { title: Object.assign(title, { title: check.recipe }), check };
    });
    return box(
      "ds-judgement",
      box(
        "ds-verdict-line",
        span("ds-title", `${rank}. ${name}`),
        badge(verdict),
        span("ds-faint", summary),
      ),
      utility && box("ds-hint", utility),
      findings.some(({ html }) => html) && legend("real", name),
      findingCards(dataset, FINDINGS_SHOWN, this.context),
      folded(`All ${checks.length} checks`, distanceTable("Check", rows)),
    );
  }
}
