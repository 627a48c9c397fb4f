/** What the kernel's jobs post to the view. */

import type { Field, Link } from "./messages";

export interface Axis {
  name: string;
  size: number;
  labels: string[] | null;
}

export interface Check {
  recipe: string;
  name?: string;
  distance: number;
  floor: { low: number; median: number; high: number } | null;
  texts: { distance: string; floor: string; p: string };
}

export interface Finding {
  text: string;
  weight: string;
  features: string[];
  recipe: string | null;
  html: string | null;
}

export interface Judgement {
  name: string;
  rank: number;
  verdict: string | null;
  summary: string;
  /** How a model trained on it predicts the target. */
  utility: string | null;
  checks: Check[];
  findings: Finding[];
}

export interface TinyArray {
  axes: Axis[];
  values: (number | null)[];
}

export interface Tool {
  name: string;
  title: string;
  summary: string;
  compares: boolean;
  fields: Field[];
}

/** What jobs post, by type. */
export interface Posts {
  /** The slots where each block of the palette, and each step of the chain, may be dropped. */
  fits: {
    blocks: Record<string, number[]>;
    /** What each block would give in each of its slots. A measure gives null. */
    links: Record<string, (Link | null)[]>;
    steps: number[][];
    /** The family of the usual next step. */
    next: string | null;
  };
  /** Comes with one buffer of 64-bit floats per panel. */
  picture: {
    position: number;
    kind: "image" | "lines" | "bars";
    unit: string;
    panels: { name: string; rows: number }[];
    rows: Axis & { stride: number };
    columns: (Axis & { stride: number }) | null;
    sliders: (Axis & { at: number })[];
    canAverage: boolean;
    isAveraged: boolean;
  };
  check: { dataset: string; check: Check };
  report: { datasets: Judgement[]; notes: string[] };
  suggestions: { other: string; tried: number; checks: Check[] };
  rating: {
    trials: number;
    falseAlarms: number;
    found: number;
    faults: { name: string; unit: string; rates: { strength: number; detected: number }[] }[];
  };
  gallery: {
    recipes: {
      name: string;
      recipe: string;
      question: string;
      detects: string[];
      objection: string | null;
    }[];
  };
  lesson: Record<
    "name" | "family" | "summary" | "formula" | "shape" | "source" | "example",
    string
  > & {
    details: string[];
  };
  /** For each output cell, the input cells that make it, and those that only sway it. */
  trial: {
    text: string;
    inputs: TinyArray[];
    output: TinyArray;
    makers: number[][];
    swayers: number[][];
  };
  tools: { tools: Tool[] };
  outcome: { title: string; html: string; table: [number, number] | null; hasCharts: boolean };
  /** A file has a name and one buffer; code has a text. */
  export: { ticket: number; name?: string; text?: string; note?: string };
}
