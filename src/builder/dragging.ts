import type { Item } from "./messages";

export interface Dragged {
  item: string | number;
  fits: number[];
}

/** Carries a block from the palette or the chain to the nearest slot, lighting those that fit. */
export class Dragging {
  private dragged: Dragged | null = null;

  constructor(
    private readonly area: HTMLElement,
    onDrop: (item: string | number, slot: number) => void,
  ) {
    const hover = (event: DragEvent) => {
      if (!this.dragged) return;
      // Every slot accepts the drop, so that the kernel can say why one does not fit.
      event.preventDefault();
      event.stopPropagation();
      this.paint(this.nearest(event));
    };
    area.addEventListener("dragenter", hover);
    area.addEventListener("dragover", hover);
    area.addEventListener("dragleave", (event) => {
      if (!area.contains(event.relatedTarget as Node | null)) this.paint();
    });
    area.addEventListener("drop", (event) => {
      if (!this.dragged) return;
      event.preventDefault();
      event.stopPropagation();
      onDrop(this.dragged.item, this.nearest(event));
      this.carry(null);
    });
  }

  /** Make `node` draggable as `item`: a name from the palette, or a position in the chain. */
  attach(node: HTMLElement, item: string | number, { name, fits }: Item): void {
    node.draggable = true;
    node.addEventListener("dragstart", (event) => {
      event.stopPropagation();
      event.dataTransfer?.setData("application/x-datasim-block", name);
      this.carry({ item, fits });
    });
    node.addEventListener("dragend", () => this.carry(null));
  }

  private carry(dragged: Dragged | null): void {
    this.dragged = dragged;
    this.paint();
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

  private paint(hovered?: number): void {
    this.slots().forEach((node, slot) => {
      node.classList.toggle("ds-fits", this.dragged?.fits.includes(slot) ?? false);
      node.classList.toggle("ds-hovered", slot === hovered);
    });
  }
}
