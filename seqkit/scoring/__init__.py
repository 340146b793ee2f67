"""Comparing results with references: the edit-distance aligner, and error rates."""
