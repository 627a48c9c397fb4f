/** What passes between the view and the kernel. `datasim_widgets/messages.py` writes these. */

export interface Selection {
  real: string;
  others: string[];
  window: number | null;
}

export interface DataMessage extends Selection {
  type: "data";
  /** Changes whenever the chosen values do. */
  version: number;
  choices: { name: string; sizes: number[] }[];
  problem: string | null;
}

export interface Item {
  name: string;
  text: string;
  summary: string;
  isMeasure: boolean;
  /** The slots where it may be dropped. Slot i is just before step i. */
  fits: number[];
}

export interface Field {
  name: string;
  help: string;
  /** Empty at the default. */
  value: string;
  default: string;
  options: string[] | null;
}

export interface Step extends Item {
  fields: Field[];
}

export interface Link {
  shape: string;
  rank: number;
  size: string;
}

export interface Problem {
  text: string;
  position: number | null;
}

export interface ChainMessage {
  type: "chain";
  run: number;
  recipe: string;
  palette: { family: string; items: Item[] }[];
  steps: Step[];
  /** One per slot; null after a misfit. */
  links: (Link | null)[];
  problem: Problem | null;
}

/** Comes with one buffer of 64-bit floats per panel. */
export interface PictureMessage {
  type: "picture";
  position: number;
  kind: "image" | "lines";
  caption: string;
  axes: { name: string; size: number }[];
  range: [number, number];
  panels: { name: string; rows: number }[];
}

export interface CheckMessage {
  type: "check";
  dataset: string;
  distance: number;
  floor: { low: number; median: number; high: number } | null;
  texts: { distance: string; floor: string; p_value: string };
}

export interface DoneMessage {
  type: "done";
  verdicts: { dataset: string; verdict: string | null }[];
  notes: string[];
}

export type RunMessage = { run: number } & (
  | PictureMessage
  | CheckMessage
  | DoneMessage
  | { type: "progress"; label: string; share: number }
  | { type: "failed"; problem: Problem }
  | { type: "stopped" }
);

export type Message =
  | DataMessage
  | ChainMessage
  | RunMessage
  | { type: "refused"; text: string }
  | { type: "answered" };

export type Edit =
  /** `item` is a name from the palette, or the position of a step in the chain. */
  | { type: "drop"; item: string | number; slot: number }
  | { type: "remove"; position: number }
  | { type: "set"; position: number; name: string; text: string };

export type Request =
  | { type: "hello" | "stop" | "rerun" }
  | { type: "write"; text: string }
  | ({ type: "choose" } & Selection)
  /** `names` are the steps that the user saw, so that an edit cannot hit the wrong one. */
  | (Edit & { names: string[] });

/** Bubbles from the builder whenever its state changes, for the panel to remember. */
export const STATE_EVENT = "datasim-state";
