"""One function per plot. Each gives a `Chart`, which matplotlib or the report's script draws."""
