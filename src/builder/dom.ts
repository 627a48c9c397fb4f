/** Builds an element. Strings become text nodes, so users' names can never turn into markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function box(className: string, ...children: (Node | string)[]): HTMLDivElement {
  return element("div", { className }, ...children);
}

export function heading(text: string): HTMLElement {
  return element("div", { className: "ds-heading", role: "heading", ariaLevel: "3" }, text);
}
