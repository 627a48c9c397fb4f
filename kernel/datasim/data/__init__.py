"""From files, frames and arrays to datasets with named axes."""
