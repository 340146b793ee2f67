"""Models of symbol streams: causal states, fixed-order chains and context trees."""
