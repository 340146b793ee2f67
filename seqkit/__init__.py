"""Speech and text modelling in the tradition of Kaldi and HTK. Import the package that you need; this one is empty."""

__version__ = "0.1.0"
