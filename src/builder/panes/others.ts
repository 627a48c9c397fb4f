import { labelled, option } from "../controls";
import { element, fill } from "../dom";

/** Chooses one of the compared datasets, and shows only when there are several. */
export class OtherList {
  private readonly select = element("select", { name: "other" });
  readonly node = labelled("against", this.select);

  get value(): string {
    return this.select.value;
  }

  offer(names: string[]): void {
    const before = this.value;
    fill(this.select, ...names.map((name) => option(name)));
    if (names.includes(before)) this.select.value = before;
    this.node.hidden = names.length < 2;
  }
}
