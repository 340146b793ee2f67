"""`seqkit mers`."""

from bench_mers import write_chain

from cases import Case

INPUTS = {"chain.mtx": lambda inputs, out: write_chain(out, inputs.amount(10_000), "random")}
CASES = [
    Case("mers simplify --alpha 2 @chain.mtx out", "10,000 states", {"SciPy": "peers/scipy_mers.py 2 @chain.mtx out"}),
    Case("mers curve --alphas 1,1.5,2 --thresholds 0.05,0.1 @chain.mtx", "10,000 states, 8 points"),
]
