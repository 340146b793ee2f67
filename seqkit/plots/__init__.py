"""Pictures of speech: spectrograms, features, pitch and alignments."""
