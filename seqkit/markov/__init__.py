"""Gaussian mixtures and the recursions of hidden Markov models. Nothing here knows about speech."""
