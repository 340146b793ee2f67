"""Minimum entropy rate simplification (Henter and Kleijn): sharpening a model before one samples from it."""
