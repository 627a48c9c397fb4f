import { dropDown, labelled, option, textField } from "./controls";
import { box, element, group, span } from "./dom";
import { remembered } from "./focus";
import type { Field } from "./messages";

type Commit = (text: string) => void;

/** The parameters of a block or tool. The kernel reads and checks whatever is typed. */
export function form(
  fields: Field[],
  key: string,
  onChange: (name: string, text: string) => void,
): HTMLElement {
  const rows = fields.map((field) => {
    const commit: Commit = (text) => onChange(field.name, text);
    const focus = `${key} ${field.name}`;
    if (field.isList && field.options.length) return boxes(field, focus, commit);
    const control = field.options.length
      ? list(field, commit)
      : textField({ name: field.name, value: field.value, placeholder: field.default }, commit);
    const row = labelled(field.name, remembered(control, focus), tooltip(field));
    row.append(span("ds-field-help", field.help));
    return row;
  });
  return box("ds-form", ...rows);
}

const tooltip = ({ help, accepted }: Field) => `${help} Takes ${accepted}.`;

function list(field: Field, commit: Commit): HTMLSelectElement {
  const options = [{ value: "", label: field.default }, ...field.options];
  if (!options.some(({ value }) => value === field.value)) {
    options.push({ value: field.value, label: field.value });
  }
  const nodes = options.map(({ value, label }) => option(value, label));
  return dropDown(field.name, nodes, field.value, commit);
}

function boxes(field: Field, focus: string, commit: Commit): HTMLElement {
  const ticks = field.options.map(({ value, isTicked }) =>
    remembered(element("input", { type: "checkbox", value, checked: isTicked }), focus + value),
  );
  const labels = ticks.map((tick, at) => labelled(field.options[at]!.label, tick));
  const row = group("", field.name, span("ds-label", field.name), box("ds-ticks", ...labels));
  row.title = tooltip(field);
  row.onchange = () => {
    const values = ticks.filter((tick) => tick.checked).map((tick) => tick.value);
    commit(values.length ? `[${values.join(", ")}]` : "");
  };
  return row;
}
