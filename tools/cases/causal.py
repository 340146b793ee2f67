"""`seqkit causal`, on the even process."""

from cases import Case

SYMBOLS = "1M symbols"
SHARED = {"even.txt": r"printf 'A A 0 0.5\nA B 1 0.5\nB A 1 1\n' >@@", "causal.mdl": "seqkit causal train @symbols @@"}
INPUTS = {"symbols": "seqkit causal sample --length #1000000 @even.txt @@"}
CASES = [
    Case("causal train --max-length 8 @symbols out", SYMBOLS, elsewhere="see emic"),
    Case("causal sweep --max-length 8 @symbols", SYMBOLS),
    Case("causal score @causal.mdl @symbols", SYMBOLS),
    Case("causal sample --length #1000000 @causal.mdl out", SYMBOLS),
    Case("causal draw @causal.mdl out", "2 states", fixed=True),
    Case("causal learnable --noise 0.01 @causal.mdl", "2 states", fixed=True),
]
