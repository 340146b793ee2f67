"""Second thoughts on what recognisers wrote: rescoring N-best lists, and voting among systems."""
