"""Scores, baselines, intervals, explanations and cost."""
