"""One reader per format, and the steps from a table to a `Dataset`."""
