export type Child = Node | string | null | undefined | false;

/** Builds an element. Strings become text nodes, so users' names can never turn into markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
  return parent;
}

export function box(className: string, ...children: Child[]): HTMLDivElement {
  return element("div", { className }, ...children);
}

export function span(className: string, ...children: Child[]): HTMLSpanElement {
  return element("span", { className }, ...children);
}

export function heading(...children: Child[]): HTMLElement {
  return element("div", { className: "ds-heading", role: "heading", ariaLevel: "3" }, ...children);
}

export function group(className: string, ariaLabel: string, ...children: Child[]): HTMLDivElement {
  return element("div", { className, role: "group", ariaLabel }, ...children);
}

/** Screen readers read out what it gets. */
export function status(className: string): HTMLDivElement {
  return element("div", { className, role: "status" });
}

export function complaint(...children: Child[]): HTMLDivElement {
  return element("div", { className: "ds-problem", role: "alert" }, ...children);
}

export function folded(summary: string, ...children: Child[]): HTMLDetailsElement {
  return element("details", {}, element("summary", {}, summary), ...children);
}

/** Markup from datasim's own templates, which escape every name in it. */
export function fromTemplate(html: string): HTMLElement {
  return Object.assign(element("div"), { innerHTML: html });
}

/** Unlike `scrollIntoView`, this leaves the notebook around the builder where it is. */
export function scrollTo(node: HTMLElement): void {
  if (!node.offsetParent) return;
  for (const scroller of [node.closest(".ds-panes"), node.closest(".ds-columns")]) {
    scroller?.scrollBy(0, node.getBoundingClientRect().top - scroller.getBoundingClientRect().top);
  }
}
