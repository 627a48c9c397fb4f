import { box, element } from "./dom";
import type { Field } from "./messages";

/** A step's parameters. The kernel reads and checks whatever is typed. */
export function form(
  fields: Field[],
  position: number,
  onChange: (name: string, text: string) => void,
): HTMLElement {
  const rows = fields.map((field) => {
    const input = control(field);
    input.name = field.name;
    input.dataset.focus = `field ${position} ${field.name}`;
    input.onchange = () => onChange(field.name, input.value);
    return element("label", { title: field.help }, element("span", {}, field.name), input);
  });
  return box("ds-form", ...rows);
}

function control(field: Field): HTMLInputElement | HTMLSelectElement {
  if (!field.options) {
    return element("input", { value: field.value, placeholder: field.default, spellcheck: false });
  }
  const values = new Set(["", ...field.options, field.value]);
  const options = [...values].map((value) =>
    element(
      "option",
      { value, selected: value === field.value },
      (value || field.default).replace(/^"|"$/g, ""),
    ),
  );
  return element("select", {}, ...options);
}
