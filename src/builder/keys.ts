export type Shortcuts = Record<"undo" | "redo" | "search", () => void>;

/** The keys that work anywhere in a builder. Those pressed there do not reach the notebook. */
export function listenForKeys(root: HTMLElement, shortcuts: Shortcuts): void {
  root.addEventListener("keydown", (event) => {
    const isCommand = event.ctrlKey || event.metaKey;
    const key = event.key.toLowerCase();
    // Otherwise "d d" on a focused button deletes the notebook's cell. Saving is harmless.
    if (root.closest(".jp-Notebook") && !(isCommand && key === "s")) event.stopPropagation();
    if (isTyping(event.target)) return;
    if (isCommand && key === "z" && !event.shiftKey) shortcuts.undo();
    else if (isCommand && (key === "z" || key === "y")) shortcuts.redo();
    else if (!isCommand && key === "/") shortcuts.search();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
}

/** An empty search field has nothing of its own to undo. */
function isTyping(target: EventTarget | null): boolean {
  if (target instanceof HTMLTextAreaElement) return true;
  if (!(target instanceof HTMLInputElement)) return false;
  return (
    ["text", "number"].includes(target.type) || (target.type === "search" && target.value !== "")
  );
}
