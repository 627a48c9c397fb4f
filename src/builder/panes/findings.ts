import { box, element, folded, fromTemplate, span, type Child } from "../dom";
import type { Finding, Judgement } from "../posts";
import type { Context } from "./context";

/** A dataset's findings, largest first. One that a recipe found opens that recipe. */
export function findingCards(dataset: Judgement, most: number, context: Context): HTMLElement {
  const cards = dataset.findings.map((finding) => card(finding, dataset.name, context));
  const more = cards.splice(most);
  return box(
    "",
    box("ds-cards", ...cards),
    more.length > 0 && folded(`${more.length} more findings`, box("ds-cards", ...more)),
  );
}

/** What was left out or assumed. The first note always shows. */
export function noteList([first, ...rest]: string[]): Child {
  if (!first || !rest.length) return first && box("ds-hint", first);
  return folded(`${first} (${rest.length} more)`, ...rest.map((note) => box("ds-hint", note)));
}

function card(finding: Finding, dataset: string, { openRecipe }: Context): HTMLElement {
  const { text, weight, html, recipe, features } = finding;
  const parts = [span("", text), span("ds-faint", weight), html && fromTemplate(html)];
  if (!recipe) return box("ds-tile ds-finding", ...parts);
  const onclick = () => openRecipe(recipe, dataset, features);
  const properties = { className: "ds-tile ds-finding", title: "Open the recipe", onclick };
  return element("button", properties, ...parts, element("code", {}, recipe));
}
