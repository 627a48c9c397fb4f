"""One module per area, each with `cases()`: datasim and a peer doing the same work."""
