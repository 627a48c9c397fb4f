import { dropDown, labelled, option, tickBox } from "../controls";
import { box, element, fill, heading, span } from "../dom";
import type { Exports } from "../exports";
import { keepingFocus, remembered } from "../focus";
import type { Job, Jobs } from "../jobs";
import type { Subject, Viewpoint } from "../requests";
import type { WidgetManager } from "./bqplot";
import { Comparison } from "./comparison";
import { decoded, type Picture } from "./picture";

const UNPAIRED = "These two samples are unrelated. Average the samples to see how the sets differ.";

/** One step's output, with a slider for each axis that is not drawn. */
export class Inspector {
  readonly node = box("ds-inspector");
  private readonly title = span("ds-step-name");
  private readonly controls = box("ds-controls");
  private readonly caveat = box("ds-hint");
  private readonly comparison: Comparison;
  private readonly job: Job;
  /** What the chain's run gave for each step, at the start of every slider. */
  private readonly firstPictures = new Map<number, Picture>();
  private readonly viewpoint: Viewpoint & Subject = {
    subject: "inspect",
    position: -1,
    at: {},
    averaged: false,
  };
  private sought: string[] = [];
  private other = "";
  private controlled = "";
  private isAsking = false;
  private hasMoved = false;

  constructor(manager: WidgetManager, jobs: Jobs, exports: Exports) {
    this.comparison = new Comparison(manager);
    this.job = jobs.add("inspect", {
      picture: (post, buffers) => this.show(decoded(post, buffers)),
      ended: () => {
        this.isAsking = false;
        if (this.hasMoved) this.ask();
      },
    });
    const save = exports.bar(["images"], this.viewpoint);
    const top = box("ds-top", heading(this.title), this.job.node, save);
    fill(this.node, top, this.controls, this.comparison.node, this.caveat);
    this.forget();
  }

  /** The chain or the data changed. The figures stay, unseen, as the next picture may reuse them. */
  forget(): void {
    this.firstPictures.clear();
    this.isAsking = this.hasMoved = false;
    this.setStale(true);
  }

  add(picture: Picture): void {
    this.firstPictures.set(picture.position, picture);
    if (picture.position === this.viewpoint.position) this.refresh();
  }

  select(position: number, title: string): void {
    this.viewpoint.position = position;
    this.title.textContent = title;
    this.setStale(true);
    this.refresh();
  }

  /** Turn the next picture to a dataset, and to one of these features if it has a slider for them. */
  seek(other: string, features: string[]): void {
    Object.assign(this, { other, sought: features });
  }

  close(): void {
    this.comparison.close();
  }

  private setStale(isStale: boolean): void {
    this.node.classList.toggle("ds-stale", isStale);
    this.node.ariaBusy = String(isStale);
  }

  private refresh(): void {
    const { position, at, averaged } = this.viewpoint;
    const picture = this.firstPictures.get(position);
    if (!picture) return;
    for (const { name, labels } of picture.sliders) {
      const found = labels?.indexOf(this.sought[0] ?? "") ?? -1;
      if (found >= 0) at[name] = found;
    }
    this.sought = [];
    const isTurned = picture.sliders.some(({ name }) => at[name]);
    if (isTurned || (averaged && picture.canAverage)) this.ask();
    else this.show(picture);
  }

  /** One request at a time, however fast a slider moves. */
  private ask(): void {
    this.hasMoved = this.isAsking;
    if (this.isAsking) return;
    this.isAsking = true;
    this.job.start({ job: "inspect", ...this.viewpoint });
  }

  private show(picture: Picture): void {
    if (picture.position !== this.viewpoint.position) return;
    const others = picture.panels.slice(1);
    const other = others.find(({ name }) => name === this.other) ?? others[0];
    const names = others.map(({ name }) => name);
    const axes = picture.sliders.map(({ name, size, labels }) => [name, size, labels]);
    const controlled = JSON.stringify([names, other?.name, axes, picture.canAverage]);
    // A slider that is drawn anew would slip from the pointer.
    if (controlled !== this.controlled || !this.controls.contains(document.activeElement)) {
      this.controlled = controlled;
      keepingFocus(this.node, () => this.showControls(picture, names, other?.name ?? ""));
    }
    const isSingle = picture.sliders.some(({ name }) => name === "sample");
    this.caveat.textContent = isSingle && other ? UNPAIRED : "";
    this.comparison.show(picture, other);
    this.setStale(false);
  }

  private showControls(picture: Picture, names: string[], other: string): void {
    const options = names.map((name) => option(name));
    const list = dropDown("other", options, other, (chosen) => {
      this.other = chosen;
      this.refresh();
    });
    const tick = tickBox({ checked: picture.isAveraged }, (isTicked) => {
      this.viewpoint.averaged = isTicked;
      this.refresh();
    });
    fill(
      this.controls,
      names.length > 1 && labelled("against", remembered(list, "against")),
      ...picture.sliders.filter(({ size }) => size > 1).map((axis) => this.slider(axis)),
      picture.canAverage && labelled("average the samples", remembered(tick, "average")),
    );
  }

  private slider({ name, size, labels, at }: Picture["sliders"][number]): HTMLElement {
    const input = element("input", { type: "range", ariaLabel: name, max: String(size - 1) });
    const shown = span("ds-slider-value");
    const say = () => {
      shown.textContent = input.ariaValueText = labels?.[input.valueAsNumber] ?? input.value;
    };
    input.valueAsNumber = at;
    say();
    input.oninput = () => {
      say();
      this.viewpoint.at[name] = input.valueAsNumber;
      this.ask();
    };
    const label = labelled(name, remembered(input, `slider ${name}`));
    label.append(shown);
    return label;
  }
}
