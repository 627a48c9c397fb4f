import { counting } from "../numbers";
import type { Posts } from "../posts";

export type Matrix = number[][];
export type Range = [number, number];
export type Ruler = Posts["picture"]["rows"];

export interface Panel {
  name: string;
  /** For lines and bars, a row is a place along the bottom and a column is one line. */
  values: Matrix;
}

export type Picture = Omit<Posts["picture"], "panels"> & { panels: Panel[] };

export function decoded(post: Posts["picture"], buffers: DataView[]): Picture {
  const panels = post.panels.map(({ name, rows }, at) => {
    const buffer = buffers[at]!;
    const columns = counting(buffer.byteLength / 8 / rows);
    const values = counting(rows).map((row) =>
      columns.map((column) => buffer.getFloat64((row * columns.length + column) * 8, true)),
    );
    return { name, values };
  });
  return { ...post, panels };
}

/** Never empty. Bars start at zero. */
export function rangeOf(panels: Panel[], kind: Picture["kind"]): Range {
  let [low, high] = kind === "bars" ? [0, 0] : [Infinity, -Infinity];
  for (const row of panels.flatMap(({ values }) => values)) {
    [low, high] = [Math.min(low, ...row), Math.max(high, ...row)];
  }
  const room = low === high ? Math.abs(low) || 1 : 0;
  return [low - room, high + room];
}

/** Null for series of unequal length. */
export function difference(real: Panel, other: Panel): Panel | null {
  if (real.values.length !== other.values.length) return null;
  if (real.values[0]?.length !== other.values[0]?.length) return null;
  const values = other.values.map((row, i) => row.map((value, j) => value - real.values[i]![j]!));
  return { name: "difference", values };
}

/** What one cell along a ruler stands for. */
export function placeName({ name, size, labels, stride }: Ruler, cell: number): string {
  const [first, last] = [cell * stride, Math.min((cell + 1) * stride, size) - 1];
  const span = [...new Set([first, last])].map((at) => labels?.[at] ?? String(at)).join(" to ");
  return `${name} ${span}`;
}
