import { box, element } from "../dom";
import { amount, counting } from "../numbers";
import type { Axis, TinyArray } from "../posts";

const label = ({ labels }: Axis, at: number) => labels?.[at] ?? String(at);

/** Every value of a tiny array: a table of its last two axes for each place along the others. */
export function arrayCells({ axes, values }: TinyArray): {
  node: HTMLElement;
  cells: HTMLElement[];
} {
  const [across, down] = axes.toReversed();
  const [columns, rows] = [across?.size ?? 1, down?.size ?? 1];
  const largest = Math.max(...values.map((value) => Math.abs(value ?? 0)));
  const cells = values.map((value) => element("td", {}, shown(value, largest)));
  const tables = counting(values.length / (rows * columns)).map((table) => {
    const head = counting(columns).map((at) => element("th", {}, across && label(across, at)));
    const body = counting(rows).map((row) => {
      const first = (table * rows + row) * columns;
      const name = down && element("th", { scope: "row" }, label(down, row));
      return element("tr", {}, name, ...cells.slice(first, first + columns));
    });
    const caption = element("caption", {}, place(axes.slice(0, -2), table));
    return element(
      "table",
      {},
      caption,
      element("tr", {}, down && element("td"), ...head),
      ...body,
    );
  });
  cells.forEach((cell) => cell.classList.add("ds-cell"));
  const directions = [down && `↓ ${down.name}`, across && `→ ${across.name}`].filter(Boolean);
  const node = box("", box("ds-faint", directions.join("   ")), box("ds-tables", ...tables));
  return { node, cells };
}

/** The position of the `index`-th value along `axes`, in words. */
export function place(axes: Axis[], index: number): string {
  const names = axes.toReversed().map((axis) => {
    const at = index % axis.size;
    index = Math.floor(index / axis.size);
    return `${axis.name} ${label(axis, at)}`;
  });
  return names.reverse().join(", ");
}

function shown(value: number | null, largest: number): string {
  if (value === null) return "–";
  if (Math.abs(value) < 1e-9 * largest) return "0";
  return largest >= 0.1 && Math.abs(value) < 10 ? String(+value.toFixed(2)) : amount(value, 3);
}
