/** What the view asks of the kernel. */

import type { Selection } from "./messages";

/** A name from the palette, or the position of a step in the chain. */
export type Item = string | number;

export type Edit =
  | { type: "add"; name: string }
  | { type: "drop"; item: Item; slot: number }
  | { type: "remove"; position: number }
  | { type: "set"; position: number; name: string; text: string };

export interface Viewpoint {
  position: number;
  at: Record<string, number>;
  averaged: boolean;
}

export type ExportKind = "python" | "command" | "csv" | "html" | "json" | "images" | "recipe";
export type Subject = { subject: JobName; other?: string } & Partial<Viewpoint>;

export type Start =
  | { job: "chain" | "suite" | "rating" | "gallery" | "tools" }
  | { job: "search"; other: string }
  | { job: "explain"; item: Item }
  | { job: "tool"; name: string; other: string; texts: Record<string, string> }
  | ({ job: "inspect" } & Viewpoint)
  | ({ job: "export"; kind: ExportKind; ticket: number } & Subject);

export type JobName = Start["job"];

export type Request =
  | { type: "hello" | "goodbye" | "ping" | "undo" | "redo" | "keep" }
  | { type: "write"; text: string }
  | { type: "choose"; changes: Partial<Selection> }
  /** With `asReal` null, the kernel decides. */
  | { type: "open"; paths: string[]; asReal: boolean | null }
  | ({ type: "start" } & Start)
  | { type: "stop"; job: JobName }
  /** `names` are the steps that the user saw, so that an edit cannot hit the wrong one. */
  | (Edit & { names: string[] });

export type Ask = (request: Request) => void;
