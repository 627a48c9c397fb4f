import { button } from "../controls";
import { box, complaint, type Child } from "../dom";
import type { DataMessage } from "../messages";

/** What stands above the results while the data is lacking or at fault. */
export function greeting(
  { isReady, problem, missing, selection }: DataMessage,
  useExample: () => void,
  openFile: () => void,
): Child {
  if (problem) return complaint(problem);
  if (isReady) return missing && box("ds-hint", missing);
  return box(
    "ds-empty",
    box("ds-title", selection.real === null ? "Start with the real data" : "No data yet"),
    missing ?? "Arrays and data frames that you make in the notebook appear here.",
    box(
      "ds-actions",
      button("Use example data", useExample, "ds-primary"),
      button("Open a file…", openFile, "ds-needs-host"),
    ),
  );
}
