"""From a `Dataset` to what a model sees: split, calendar, profile, scaling and windows."""
