/** What the kernel tells the view. Its side is in `datasim_widgets/`. */

import type { Posts } from "./posts";
import type { JobName } from "./requests";

export type Pane = "result" | "suite" | "gallery" | "explain" | "tools";

export interface Selection {
  real: string | null;
  others: string[];
  files: string[];
  holdout: string | null;
  window: number | null;
  entity: string | null;
  time: string | null;
  seed: number;
  scale: boolean;
  paired: boolean;
  target: string | number | null;
  tolerance: number;
}

interface Outdating {
  /** The jobs whose results this message makes void. */
  outdates?: JobName[];
}

export interface DataMessage extends Outdating {
  type: "data";
  /** A size that is not yet known is null. */
  offers: { name: string; sizes: (number | null)[] }[];
  selection: Selection;
  /** Whether the kernel chose, as the user has not yet. */
  isAutomatic: boolean;
  isReady: boolean;
  /** The other datasets, by the names that results give them. */
  compared: string[];
  columns: string[];
  takesWindow: boolean;
  endings: string[];
  missing: string | null;
  problem: string | null;
}

export interface Block {
  name: string;
  summary: string;
  isMeasure: boolean;
}

export interface PaletteMessage {
  type: "palette";
  families: { name: string; blocks: Block[] }[];
}

export interface Field {
  name: string;
  help: string;
  accepted: string;
  /** Empty at the default. */
  value: string;
  default: string;
  /** Empty where any text may be typed. */
  options: { value: string; label: string; isTicked: boolean }[];
  isList: boolean;
}

export interface Step extends Block {
  text: string;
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
  fixes: { label: string; recipe: string }[];
}

export interface ChainMessage extends Outdating {
  type: "chain";
  recipe: string;
  steps: Step[];
  /** One per slot, and slot i is just before step i. Null after a misfit. */
  links: (Link | null)[];
  problem: Problem | null;
  canUndo: boolean;
  canRedo: boolean;
}

export type Post = { [Type in keyof Posts]: { type: Type } & Posts[Type] }[keyof Posts];

export type JobMessage = { job: JobName; run: number } & (
  | Post
  | { type: "started" | "stopped" | "done" }
  | { type: "progress"; label: string; share: number }
  | { type: "failed"; problem: Problem }
);

export type Message =
  | DataMessage
  | PaletteMessage
  | ChainMessage
  | JobMessage
  | { type: "refused"; request: string; problem: Problem }
  | { type: "note"; text: string }
  | { type: "kernel"; isBusy: boolean }
  | { type: "answered" };
