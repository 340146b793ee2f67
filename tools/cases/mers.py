"""`seqkit mers`."""

from cases import Case

INPUTS = {"3gram.arpa": "seqkit lm train @short-text @@"}
CASES = [
    Case("mers simplify --alpha 1.5 @3gram.arpa out.arpa", "3-grams of 100,000 words"),
    Case("mers curve --alphas 1.2,1.5,2 @3gram.arpa", "the same, 3 points"),
]
