"""`seqkit tube`."""

from cases import Case

INPUTS = {"tube.ark": "seqkit tube analyze @one.wav @@"}
CASES = [
    Case("tube analyze @one.wav out.ark", "2 min", elsewhere="see WORLD"),
    Case("tube synthesize @tube.ark out", "2 min"),
    Case("tube plot --time 1 @one.wav @tube.ark out.png", "2 min"),
]
