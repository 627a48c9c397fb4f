import { box, element } from "./dom";

const WAITING = "Waiting for the kernel, which may be running a cell.";
const PATIENCE_MS = 700;

/** How far the run has come, with a way to stop it. */
export class Status {
  private readonly label = element("span", { role: "status" });
  private readonly bar = element("progress");
  private readonly button = element("button");
  readonly node = box("ds-status", this.bar, this.label, this.button);
  readonly waiting = box("ds-waiting");
  private unanswered = 0;
  private timer = 0;

  constructor(private readonly request: (type: "stop" | "rerun") => void) {
    this.idle();
  }

  running(label: string, share?: number): void {
    this.set(label, "Stop", "stop");
    if (share === undefined) this.bar.removeAttribute("value");
    else this.bar.value = share;
  }

  stopped(): void {
    this.set("Stopped.", "Run again", "rerun");
  }

  idle(): void {
    this.node.hidden = true;
  }

  asked(): void {
    this.unanswered += 1;
    this.timer ||= window.setTimeout(() => (this.waiting.textContent = WAITING), PATIENCE_MS);
  }

  answered(): void {
    this.unanswered = Math.max(0, this.unanswered - 1);
    if (this.unanswered) return;
    window.clearTimeout(this.timer);
    this.timer = 0;
    this.waiting.textContent = "";
  }

  private set(label: string, action: string, type: "stop" | "rerun"): void {
    this.node.hidden = false;
    this.bar.hidden = type !== "stop";
    this.label.textContent = label;
    this.button.textContent = action;
    this.button.onclick = () => this.request(type);
  }
}
