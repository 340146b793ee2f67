"""Language models: estimating, mixing, pruning and querying n-gram models."""
