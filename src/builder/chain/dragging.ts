import type { Posts } from "../posts";
import type { Item } from "../requests";

/** Carries a block from the palette or the chain to the nearest slot, lighting those that fit. */
export class Dragging {
  private dragged: Item | null = null;
  private hovered = -1;
  private fits?: Posts["fits"];

  constructor(
    private readonly area: HTMLElement,
    onDrop: (item: Item, slot: number) => void,
  ) {
    const hover = (event: DragEvent) => {
      if (this.dragged === null) return;
      // Every slot accepts the drop, so that the kernel can say why one does not fit.
      event.preventDefault();
      event.stopPropagation();
      this.paint(this.nearest(event));
    };
    area.addEventListener("dragenter", hover);
    area.addEventListener("dragover", hover);
    area.addEventListener("dragleave", (event) => {
      if (!area.contains(event.relatedTarget as Node | null)) this.paint(-1);
    });
    area.addEventListener("drop", (event) => {
      if (this.dragged === null) return;
      event.preventDefault();
      event.stopPropagation();
      onDrop(this.dragged, this.nearest(event));
      this.carry(null);
    });
  }

  setFits(fits?: Posts["fits"]): void {
    this.fits = fits;
    this.paint(this.hovered);
  }

  attach(node: HTMLElement, item: Item): void {
    node.draggable = true;
    node.addEventListener("dragstart", (event) => {
      event.stopPropagation();
      event.dataTransfer?.setData("application/x-datasim-block", String(item));
      this.carry(item);
    });
    node.addEventListener("dragend", () => this.carry(null));
  }

  private carry(dragged: Item | null): void {
    this.dragged = dragged;
    this.paint(-1);
  }

  private slots(): HTMLElement[] {
    return [...this.area.querySelectorAll<HTMLElement>(".ds-slot")];
  }

  private nearest(event: DragEvent): number {
    const gaps = this.slots().map((slot) => {
      const { top, bottom } = slot.getBoundingClientRect();
      return Math.max(top - event.clientY, event.clientY - bottom);
    });
    return gaps.indexOf(Math.min(...gaps));
  }

  private paint(hovered: number): void {
    this.hovered = hovered;
    const item = this.dragged ?? "";
    const places = typeof item === "number" ? this.fits?.steps[item] : this.fits?.blocks[item];
    this.slots().forEach((node, slot) => {
      node.classList.toggle("ds-fits", places?.includes(slot) ?? false);
      node.classList.toggle("ds-hovered", slot === hovered);
    });
  }
}
