/** What JupyterLab does for a builder. They are separate bundles, and meet through a DOM event. */

import type { Selection } from "./messages";
import type { Ask } from "./requests";

export interface State {
  recipe: string;
  /** Null until the user has chosen. */
  selection: Selection | null;
}

export interface Host {
  insertCell(code: string): void;
  /** The paths that the kernel knows the chosen files by. */
  pickFiles(title: string, endings: string[]): Promise<string[]>;
  /** Asks for a name. Gives the path, or null if the user declined. */
  saveFile(name: string, text: string): Promise<string | null>;
  remember(state: State): void;
  /** The recipe that was last built in this place, before its builder was made anew. */
  recall(): string | undefined;
}

/** Bubbles from a builder once it is on the page. Whoever can, fills in `host`. */
export const CONNECT_EVENT = "datasim-connect";

export interface Connection {
  ask: Ask;
  host?: Host;
}
