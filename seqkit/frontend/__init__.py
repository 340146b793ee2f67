"""The storable chain from audio to a model's input (`chain`), and the features of a corpus (`inputs`)."""
