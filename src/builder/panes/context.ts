import type { Exports } from "../exports";
import type { Jobs } from "../jobs";
import type { Ask } from "../requests";

/** What a pane may use of the builder around it. */
export interface Context {
  ask: Ask;
  jobs: Jobs;
  exports: Exports;
  /** Make it the chain and show its result, turned to a dataset and its features if given. */
  openRecipe: (recipe: string, dataset?: string, features?: string[]) => void;
}
