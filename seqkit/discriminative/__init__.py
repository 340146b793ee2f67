"""Discriminative training: lattices of competing words, the MMI and MPE objectives, and extended Baum-Welch."""
