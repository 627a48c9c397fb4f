import { box, element, span, type Child } from "../dom";
import type { Check } from "../posts";

export interface Row {
  title: Child;
  check: Check;
  verdict?: string | null;
}

export function badge(verdict: string | null | undefined): Child {
  return verdict && span(`ds-verdict ds-${verdict}`, verdict);
}

/** What the two colours stand for. */
export function legend(band: string, dot: string): HTMLElement {
  return box(
    "ds-legend",
    span("", span("ds-swatch ds-band"), band),
    span("", span("ds-swatch ds-dot"), dot),
  );
}

/** Each distance in numbers, and drawn against its floor. Rows of one recipe share an axis. */
export function distanceTable(subject: string, rows: Row[]): HTMLElement {
  const hasVerdicts = rows.some(({ verdict }) => verdict !== undefined);
  const headings = [
    subject,
    "Distance",
    "Real against real",
    "p",
    ...(hasVerdicts ? ["Verdict"] : []),
  ];
  const bodies = rows.map(({ title, check, verdict }) => {
    const alike = rows.map((row) => row.check).filter(({ recipe }) => recipe === check.recipe);
    const end = Math.max(...alike.flatMap(({ distance, floor }) => [distance, floor?.high ?? 0]));
    const numbers = element(
      "tr",
      {},
      element("th", { scope: "row" }, title),
      element("td", { className: "ds-distance" }, check.texts.distance),
      element("td", { className: "ds-floor" }, check.texts.floor),
      element("td", { className: "ds-p" }, check.texts.p),
      hasVerdicts && element("td", {}, badge(verdict)),
    );
    const drawing = element("td", { colSpan: headings.length }, gauge(check, end || 1));
    return element("tbody", {}, numbers, element("tr", { ariaHidden: "true" }, drawing));
  });
  const head = element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, text)));
  const key = legend("what real against real gives", "distance");
  return box("ds-distances", element("table", {}, element("thead", {}, head), ...bodies), key);
}

function gauge({ distance, floor }: Check, end: number): HTMLElement {
  const share = (value: number) => `${(100 * value) / end}%`;
  const [band, dot] = [box("ds-band"), box("ds-dot")];
  if (floor)
    Object.assign(band.style, { left: share(floor.low), width: share(floor.high - floor.low) });
  dot.style.left = share(distance);
  return box("ds-gauge", floor && band, dot);
}
