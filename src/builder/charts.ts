import type { Chart } from "./bqplot";
import type { CheckMessage, PictureMessage } from "./messages";

type Rows = number[][];

const TICKS = { num_ticks: 2, tick_format: ".3~g" };
const FLOOR_COLOUR = "#64b5f6";
const DISTANCE_COLOUR = "#ef6c00";

const counting = (count: number) => Array.from({ length: count }, (_, at) => at);

function limits([min, max]: [number, number]): { min: number; max: number } {
  const room = min === max ? Math.abs(min) || 1 : 0;
  return { min: min - room, max: max + room };
}

function colourScale(chart: Chart, { range }: PictureMessage): Promise<string> {
  return chart.scale({ ...limits(range), scheme: "viridis", colors: [] }, "ColorScale");
}

export function drawImage(chart: Chart, picture: PictureMessage, rows: Rows): void {
  // A heat map takes the size of its cells from their neighbours, so it needs two each way.
  const doubled = <T>(items: T[]) => (items.length > 1 ? items : [...items, ...items]);
  const color = doubled(rows.map(doubled)).reverse();
  const [height, width] = [color.length, color[0]!.length];
  chart.draw(async () => {
    const scales = {
      x: await chart.scale({ min: -0.5, max: width - 0.5 }),
      y: await chart.scale({ min: -0.5, max: height - 0.5 }),
      color: await colourScale(chart, picture),
    };
    const image = { scales, color, x: counting(width), y: counting(height) };
    return {
      marks: [await chart.mark("HeatMap", image)],
      fig_margin: { top: 0, bottom: 0, left: 0, right: 0 },
    };
  });
}

/** The one colour range that all of a step's images share. */
export function drawColourBar(chart: Chart, picture: PictureMessage): void {
  const range = limits(picture.range);
  const levels = counting(48).map((at) => range.min + ((at + 0.5) * (range.max - range.min)) / 48);
  chart.draw(async () => {
    const scales = {
      x: await chart.scale({ min: -0.5, max: 1.5 }),
      y: await chart.scale(range),
      color: await colourScale(chart, picture),
    };
    const color = levels.map((level) => [level, level]);
    return {
      marks: [await chart.mark("HeatMap", { scales, color, x: [0, 1], y: levels })],
      axes: [await chart.axis(scales.y, "right", TICKS)],
      fig_margin: { top: 6, bottom: 6, left: 0, right: 50 },
    };
  });
}

export function drawLines(chart: Chart, picture: PictureMessage, rows: Rows): void {
  const length = picture.axes[0]!.size;
  const x = counting(rows.length).map((at) => (at * length) / rows.length);
  const y = rows[0]!.map((_, column) => rows.map((row) => row[column]!));
  chart.draw(async () => {
    const scales = { x: await chart.scale(), y: await chart.scale(limits(picture.range)) };
    const marker = rows.length <= 12 ? "circle" : null;
    const lines = { scales, x, y, marker, marker_size: 24, stroke_width: 1.5, apply_clip: false };
    return {
      marks: [await chart.mark("Lines", lines)],
      axes: [
        await chart.axis(scales.x, "bottom", { num_ticks: 2, tick_format: "d" }),
        await chart.axis(scales.y, "left", TICKS),
      ],
      fig_margin: { top: 6, bottom: 22, left: 42, right: 8 },
    };
  });
}

/** A distance as a dot, beside its noise floor as a band, on an axis from 0 to `end`. */
export function drawAgainstFloor(chart: Chart, check: CheckMessage, end: number): void {
  chart.draw(async () => {
    const scales = {
      x: await chart.scale({ min: 0, max: end || 1 }),
      y: await chart.scale({ min: -1, max: 1 }),
    };
    const line = (x: number[], colour: string, width: number) =>
      chart.mark("Lines", { scales, x, y: [0, 0], colors: [colour], stroke_width: width });
    const dot = {
      scales,
      x: [check.distance],
      y: [0],
      colors: [DISTANCE_COLOUR],
      apply_clip: false,
    };
    return {
      marks: [
        await line([0, end || 1], "#9e9e9e", 1),
        ...(check.floor ? [await line([check.floor.low, check.floor.high], FLOOR_COLOUR, 14)] : []),
        await chart.mark("Scatter", dot),
      ],
      fig_margin: { top: 0, bottom: 0, left: 6, right: 6 },
    };
  });
}
