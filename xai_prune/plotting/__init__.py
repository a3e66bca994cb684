"""One function per plot. Each draws a table on the matplotlib axes that it is given."""
