import { counting } from "../numbers";
import type { Ruler } from "./picture";

const LONGEST_TICK = 11;
const LETTER_WIDTH = 5.6;

export const cells = ({ size, stride }: Ruler) => Math.ceil(size / stride);

function tickText({ labels, stride }: Ruler, cell: number): string {
  const text = labels?.[cell * stride] ?? String(cell * stride);
  return text.length > LONGEST_TICK ? `${text.slice(0, 7)}…${text.slice(-3)}` : text || " ";
}

export function tickWidth(ruler: Ruler): number {
  return LETTER_WIDTH * Math.max(...counting(cells(ruler)).map((at) => tickText(ruler, at).length));
}

export function ticks(ruler: Ruler, isDownwards: boolean): object {
  const count = cells(ruler);
  const every = Math.ceil(count / (ruler.labels ? 10 : 5));
  const shown = counting(count).filter((cell) => cell % every === 0);
  const place = (cell: number) => (isDownwards ? count - 1 - cell : cell);
  return {
    label: ruler.name,
    tick_values: shown.map(place),
    tick_labels: Object.fromEntries(shown.map((cell) => [place(cell), tickText(ruler, cell)])),
  };
}
