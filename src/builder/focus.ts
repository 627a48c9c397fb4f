/** Names a control, so that its successor gets the focus when it is drawn anew. */
export function remembered<Control extends HTMLElement>(control: Control, key: string): Control {
  control.dataset.focus = key;
  return control;
}

/** Redraw without losing the user's place, or what they are halfway through typing. */
export function keepingFocus(root: HTMLElement, redraw: () => void): void {
  const before = document.activeElement;
  const wasInside = root.contains(before);
  redraw();
  if (!wasInside || !(before instanceof HTMLElement) || before.isConnected) return;
  const key = CSS.escape(before.dataset.focus ?? "");
  const after = root.querySelector<HTMLElement>(`[data-focus="${key}"]`);
  // Left on the page's body, the focus would hand the next key to the notebook.
  (after ?? root).focus({ preventScroll: true });
  if (before instanceof HTMLInputElement && after instanceof HTMLInputElement) {
    if (before.dataset.isTyping) Object.assign(after, { value: before.value });
  }
}
