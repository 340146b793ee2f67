"""Acoustic models: phone HMMs, the trees that tie their states, their statistics and updates, and adaptation."""
