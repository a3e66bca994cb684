"""Forecasters that compute several runs at once.

Shapes are written with these names everywhere: `run`, `sensor`, `window`, `horizon`, `batch`,
`hidden`, and `node` for the sensors of all runs laid end to end.
"""
