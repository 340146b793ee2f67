"""Finding the best words for speech: the aligner, the decoder and lattices."""
