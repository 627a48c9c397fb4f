import { svg } from "../icons";
import { counting } from "../numbers";
import type { Axis } from "../posts";

const LONGEST_EDGE = 72;
const LARGEST_CELL = 12;
const MOST_COPIES = 3;
const LEFT = 18;
const LETTER_WIDTH = 6;

const named = ({ name, size }: Axis) => `${name} ${size}`;

/** An array as a box: its last axis runs across, the one before down, the one before that back. */
export function arrayBox(axes: Axis[]): SVGElement {
  const [across, down, back] = axes.toReversed();
  const outer = axes.slice(0, -3);
  const counts = [across, down, back].map((axis) => axis?.size ?? 1) as [number, number, number];
  const cell = Math.min(LARGEST_CELL, LONGEST_EDGE / Math.max(...counts));
  const [width, height] = [counts[0] * cell, counts[1] * cell];
  const depth = back ? 0.6 * cell * counts[2] : 0;
  const total = outer.reduce((product, { size }) => product * size, 1);
  const [copies, pitch] = [Math.min(total, MOST_COPIES), width + depth + 10];
  const reach = (axis?: Axis) => (axis ? (LETTER_WIDTH * named(axis).length) / 2 : 0);
  const left = Math.max(LEFT, reach(across) - width / 2);
  const top = Math.max(depth + 4, reach(down) - height / 2);
  const [right, bottom] = [left + copies * pitch - 10, top + height];

  const text = (x: number, y: number, content: string, more: Record<string, string> = {}) =>
    svg("text", { x, y, "text-anchor": "middle", ...more }, content);
  const parts = counting(copies).map((copy) =>
    cuboid(left + copy * pitch, top, cell, counts, depth),
  );
  parts.push(text(left + width / 2, bottom + 14, across ? named(across) : "a number"));
  if (down) {
    const turned = { transform: `translate(${left - 6} ${top + height / 2}) rotate(-90)` };
    parts.push(text(0, 0, named(down), turned));
  }
  if (back) {
    parts.push(
      text(right - depth / 2 + 6, bottom - depth / 2 + 9, named(back), { "text-anchor": "start" }),
    );
  }
  if (outer.length) {
    const label = outer.map(named).join(" × ") + (total > copies ? `, ${copies} shown` : "");
    parts.push(
      svg("path", { class: "ds-brace", d: `M${left} ${bottom + 19}v4H${right}v-4` }),
      text(left, bottom + 36, label, { "text-anchor": "start" }),
    );
  }
  const frame = {
    class: "ds-array-box",
    width: right + Math.max(2 * reach(back), reach(across), 28),
    height: bottom + Math.max(outer.length ? 42 : 20, reach(down) - height / 2),
    role: "img",
    "aria-label": `Rank ${axes.length}: ${axes.map(named).join(", ")}`,
  };
  return svg("svg", frame, ...parts);
}

function cuboid(
  x: number,
  y: number,
  cell: number,
  [columns, rows, layers]: [number, number, number],
  depth: number,
): SVGElement {
  const [width, height] = [columns * cell, rows * cell];
  const slant = `l${depth} ${-depth}`;
  const lines = [
    ...counting(columns).map((at) => `M${at * cell} ${height}V0${slant}`),
    ...counting(rows).map((at) => `M0 ${at * cell}H${width}${slant}`),
    ...counting(layers).map((at) => {
      const inset = (at * depth) / layers;
      return `M${inset} ${-inset}h${width}v${height}`;
    }),
  ];
  return svg(
    "g",
    { transform: `translate(${x} ${y})` },
    svg("path", { class: "ds-side", d: `M0 0${slant}h${width}v${height}L${width} ${height}V0z` }),
    svg("rect", { class: "ds-face", width, height }),
    svg("path", { class: "ds-grid-lines", d: lines.join("") }),
  );
}
