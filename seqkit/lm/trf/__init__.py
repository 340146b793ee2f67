"""Trans-dimensional random fields (Wang, Ou and Tan, 2015): language models that score a sentence as a whole."""
