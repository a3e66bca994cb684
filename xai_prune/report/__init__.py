"""The report: `summary` gathers plain values, which are its JSON, and `page` renders them."""
