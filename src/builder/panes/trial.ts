import { box, element, heading, span, status } from "../dom";
import type { Posts, TinyArray } from "../posts";
import { arrayBox } from "./array-box";
import { arrayCells, place } from "./array-cells";

const INVITATION = "Point at an output cell to light up the inputs that made it.";
const MOST_NAMED = 4;

/** A step on a tiny array: boxes before and after, and every value. */
export function trialView({ text, inputs, output, makers, swayers }: Posts["trial"]): HTMLElement {
  const shaped = (array: TinyArray) =>
    box("ds-shaped", arrayBox(array.axes), span("ds-faint", `rank ${array.axes.length}`));
  const boxes = box(
    "ds-boxes",
    ...inputs.map(shaped),
    box("ds-arrow", element("code", {}, text), span("ds-arrow-line")),
    shaped(output),
  );
  const [before, after] = [inputs.map(arrayCells), arrayCells(output)];
  const titles = inputs.length > 1 ? ["Real", "Other"] : ["Input"];
  const sections = before.map(({ node }, at) => box("ds-before", heading(titles[at]), node));
  const readout = status("ds-readout ds-faint");
  const outputs = box("ds-after", heading("Output"), after.node);
  if (!makers.length) return box("ds-trial", boxes, ...sections, outputs);

  let current = -1;
  const light = (at: number) => {
    current = at;
    after.cells.forEach((cell, index) => cell.classList.toggle("ds-pointed", index === at));
    before[0]!.cells.forEach((cell, index) => {
      cell.classList.toggle("ds-maker", makers[at]?.includes(index) ?? false);
      cell.classList.toggle("ds-swayer", swayers[at]?.includes(index) ?? false);
    });
    readout.textContent = at < 0 ? INVITATION : origin(inputs[0]!, makers[at]!, swayers[at]!);
  };
  after.cells.forEach((cell, at) => (cell.onpointerenter = () => light(at)));
  after.node.onpointerleave = after.node.onblur = () => light(-1);
  const ariaLabel = "Output cells. The arrow keys light up the inputs of each.";
  Object.assign(after.node, { tabIndex: 0, role: "application", ariaLabel });
  after.node.onkeydown = (event) => {
    const row = output.axes.at(-1)?.size ?? 1;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row }[event.key];
    if (!step) return;
    event.preventDefault();
    if (current < 0 || after.cells[current + step]) light(current < 0 ? 0 : current + step);
  };
  light(-1);
  sections[0]!.append(readout);
  return box("ds-trial", boxes, ...sections, outputs);
}

function origin(input: TinyArray, makers: number[], swayers: number[]): string {
  if (!makers.length) return "No input changes this cell.";
  const varies = (axis: number) =>
    new Set(makers.map((at) => place(input.axes, at).split(", ")[axis])).size > 1;
  const short = (at: number) =>
    place(input.axes, at)
      .split(", ")
      .filter((_, axis) => makers.length === 1 || varies(axis))
      .join(", ");
  const sources =
    makers.length > MOST_NAMED ? `${makers.length} inputs` : makers.map(short).join(" and ");
  return `Made from ${sources}.${swayers.length ? " The paler ones can sway it." : ""}`;
}
