"""Transforms of features, from arrays or their statistics. Gathering those from a corpus is for the packages above."""
