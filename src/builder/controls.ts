import { element, span, type Child } from "./dom";
import { remembered } from "./focus";
import { icon, type IconName } from "./icons";

export function button(label: string, onclick: () => void, className = ""): HTMLButtonElement {
  return element("button", { className: `ds-button ${className}`, onclick }, label);
}

export function iconButton(name: IconName, label: string, onclick: () => void): HTMLButtonElement {
  const properties = { className: "ds-tool", ariaLabel: label, title: label, onclick };
  return remembered(element("button", properties, icon(name)), label);
}

/** A button that shows and hides `part`. */
export function disclosure(label: string, part: HTMLElement, isShown: boolean): HTMLButtonElement {
  const toggle = iconButton("settings", label, () => show(Boolean(part.hidden)));
  const show = (isWanted: boolean) => {
    part.hidden = !isWanted;
    toggle.ariaExpanded = String(isWanted);
  };
  show(isShown);
  return toggle;
}

export function labelled(text: string, control: HTMLElement, title = ""): HTMLLabelElement {
  const isBox = control instanceof HTMLInputElement && control.type === "checkbox";
  const parts = [span("ds-label", text), control];
  return element("label", { title }, ...(isBox ? parts.reverse() : parts));
}

export function option(value: string, label = value): HTMLOptionElement {
  return element("option", { value }, label);
}

export function dropDown(
  name: string,
  options: Child[],
  value: string,
  commit: (value: string) => void,
): HTMLSelectElement {
  const select = element("select", { name, onchange: () => commit(select.value) }, ...options);
  return Object.assign(select, { value });
}

export function tickBox(
  properties: Partial<HTMLInputElement>,
  commit: (isTicked: boolean) => void,
): HTMLInputElement {
  const onchange = () => commit(input.checked);
  const input = element("input", { type: "checkbox", onchange, ...properties });
  return input;
}

/** A field that commits on Enter or on leaving it. */
export function textField(
  properties: Partial<HTMLInputElement>,
  commit: (text: string) => void,
): HTMLInputElement {
  const input = element("input", { spellcheck: false, ...properties });
  let committed = input.value;
  const settle = () => {
    delete input.dataset.isTyping;
    if (input.value !== committed) commit((committed = input.value));
  };
  input.oninput = () => (input.dataset.isTyping = "yes");
  input.onchange = settle;
  input.onkeydown = (event) => void (event.key === "Enter" && settle());
  return input;
}
