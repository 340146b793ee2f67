"""The probabilistic acoustic tube (Zhang, Ou and Hasegawa-Johnson, 2014): one generative model of a frame of speech."""
