import { box, element, fill, span, status } from "../dom";
import { amount, within } from "../numbers";
import type { WidgetManager } from "./bqplot";
import { DIVERGING, lineColours, NEUTRAL, OTHER, REAL, SEQUENTIAL } from "./colours";
import { Figure, type Cell, type Look } from "./figure";
import { difference, placeName, rangeOf, type Panel, type Picture, type Range } from "./picture";

const INVITATION = "Point at a picture to read its values.";
const ARROWS: Record<string, Cell> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** Real, other and their difference side by side, with the values of the cell pointed at. */
export class Comparison {
  private readonly readout = status("ds-readout");
  private readonly legend = box("ds-legend");
  private readonly grid = element("div", {
    className: "ds-figures",
    role: "application",
    tabIndex: 0,
    ariaLabel: "Real, other and their difference. The arrow keys read out values.",
  });
  readonly node = box("ds-comparison", this.readout, this.grid, this.legend);
  private figures: Figure[] = [];
  private layout = "";
  private picture?: Picture;
  private panels: Panel[] = [];
  private cell: Cell | null = null;

  constructor(private readonly manager: WidgetManager) {
    this.grid.onkeydown = (event) => this.walk(event);
    this.grid.onblur = () => this.point(null);
  }

  show(picture: Picture, other: Panel | undefined): void {
    const real = picture.panels[0]!;
    const pair = other ? [real, other] : [real];
    const gap = other && difference(real, other);
    const range = rangeOf(pair, picture.kind);
    const looks: Look[] = [REAL, OTHER].map((colour) => ({ range, colour, scheme: SEQUENTIAL }));
    if (gap) looks.push({ range: aroundZero(gap), colour: NEUTRAL, scheme: DIVERGING });
    this.picture = picture;
    this.panels = gap ? [...pair, gap] : pair;

    const sizes = this.panels.map(({ values }) => [values.length, values[0]?.length]);
    const layout = JSON.stringify([picture.kind, picture.rows, picture.columns, sizes]);
    if (layout !== this.layout) {
      this.close();
      this.layout = layout;
      this.figures = this.panels.map(() => new Figure(this.manager, picture, (c) => this.point(c)));
      fill(this.grid, ...this.figures.map(({ node }) => node));
    }
    this.figures.forEach((figure, at) => figure.draw(picture, this.panels[at]!, looks[at]!));
    fill(this.legend, ...keys(picture));
    this.point(this.cell);
  }

  close(): void {
    this.figures.splice(0).forEach((figure) => figure.close());
    fill(this.grid);
    this.layout = "";
    this.cell = null;
  }

  private point(cell: Cell | null): void {
    this.cell = cell;
    this.figures.forEach((figure) => figure.mark(cell));
    if (!cell || !this.picture) return void fill(this.readout, span("ds-faint", INVITATION));
    const { rows, columns } = this.picture;
    const place = [placeName(rows, cell[0]), columns && placeName(columns, cell[1])];
    const values = this.panels.flatMap(({ name, values }) => {
      const value = values[cell[0]]?.[cell[1]];
      return value === undefined ? [] : span("", `${name} `, element("b", {}, amount(value)));
    });
    fill(this.readout, span("ds-faint", place.filter(Boolean).join(", ")), ...values);
  }

  private walk(event: KeyboardEvent): void {
    const [arrow, values] = [ARROWS[event.key], this.panels[0]?.values];
    if (!arrow || !values) return;
    event.preventDefault();
    const [down, across] = this.picture?.kind === "image" ? arrow : (arrow.toReversed() as Cell);
    const [row, column] = this.cell ? [this.cell[0] + down, this.cell[1] + across] : [0, 0];
    this.point([within(row, values.length), within(column, values[0]!.length)]);
  }
}

function aroundZero(gap: Panel): Range {
  const largest = Math.max(...rangeOf([gap], "bars").map(Math.abs));
  return [-largest, largest];
}

function keys({ kind, columns }: Picture): HTMLElement[] {
  if (kind !== "lines" || !columns || columns.size === 1) return [];
  return lineColours(columns.size, REAL).map((colour, at) => {
    const swatch = span("ds-swatch");
    swatch.style.background = colour;
    return span("", swatch, columns.labels?.[at] ?? `${columns.name} ${at}`);
  });
}
