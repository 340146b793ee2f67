"""Files to arrays and back, one module for each format. No modelling happens here."""
