"""Whether a dataset copies real samples."""
