import { box, element, fill, heading, span } from "../dom";
import type { Job } from "../jobs";
import { amount, percent } from "../numbers";
import type { Posts } from "../posts";
import type { Context } from "./context";

/** How often the current recipe raises a false alarm, and which planted faults it finds. */
export class Rating {
  readonly node: HTMLElement;
  private readonly body = box("ds-rating");
  private readonly job: Job;

  constructor(private readonly context: Context) {
    this.job = context.jobs.add("rating", {
      reset: () => fill(this.body),
      rating: (rating) => this.show(rating),
    });
    this.node = box("", this.job.node, this.body);
  }

  start(): void {
    this.job.start({ job: "rating" });
  }

  private show({ trials, falseAlarms, found, faults }: Posts["rating"]): void {
    const rows = faults.map(({ name, unit, rates }) => {
      const cells = rates.map(({ strength, detected }) => {
        const size = span("ds-faint", `at ${amount(strength)}`);
        const cell = element("td", { title: unit }, element("b", {}, percent(detected)), " ", size);
        cell.style.setProperty("--ds-share", percent(0.45 * detected));
        return cell;
      });
      return element("tr", {}, element("th", { scope: "row", title: unit }, name), ...cells);
    });
    const exports = this.context.exports.bar(["python", "csv"], { subject: "rating" });
    fill(
      this.body,
      box("ds-top", heading("Rating"), exports),
      `It finds ${found} of ${faults.length} planted faults reliably, with ` +
        `${percent(falseAlarms)} false alarms in ${trials} trials. Found, by strength:`,
      element("table", {}, ...rows),
    );
  }
}
