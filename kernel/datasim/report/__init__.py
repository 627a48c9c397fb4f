"""The result of a comparison, as a dict, a table, text and HTML."""
