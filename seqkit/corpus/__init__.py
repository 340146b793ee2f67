"""Corpora: lexicons, data directories, and other layouts brought into that form."""
