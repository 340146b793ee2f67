"""`seqkit vocoder`."""

from cases import Case

INPUTS = {
    "2min.params": "seqkit vocoder analyze @2min ark:@@",
    "2min.world": "peers/world.py analyze @2min/wav.scp @@",
}
CASES = [
    Case("vocoder analyze @2min out.ark", "2 min", {"pyworld": "peers/world.py analyze @2min/wav.scp out"}),
    Case("vocoder synthesize @2min.params out", "2 min", {"pyworld": "peers/world.py world @2min.world out"}),
    Case(
        "vocoder synthesize --filter mlsa @2min.params out",
        "2 min",
        {"pysptk": "peers/world.py mlsa @2min.world out"},
        "--filter mlsa",
    ),
]
