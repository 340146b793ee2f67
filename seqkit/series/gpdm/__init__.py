"""Gaussian process dynamical models: Wang, Fleet and Hertzmann (2008); Henter, Frean and Kleijn (2012)."""
