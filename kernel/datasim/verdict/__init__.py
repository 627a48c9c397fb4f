"""From distances to verdicts: matches, differs, copies or inconclusive, and where."""
