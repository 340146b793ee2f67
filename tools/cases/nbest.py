"""`seqkit nbest`."""

from cases import Case

LISTS = "2,500 lists of 50"
INPUTS = {
    "lists.tsv": "seqkit lattice nbest --n 50 @eval/lattices @@",
    "scored.tsv": "seqkit nbest score --lm @lm.arpa @lists.tsv @@",
    "test.tsv": "seqkit decode --lattices lattices @tri.mdl @corpus/lexicon.txt @lm.arpa @test.mfcc hyp; "
    "seqkit lattice nbest lattices @@",
}
CASES = [
    Case("nbest import @lists.tsv out", LISTS),
    Case(
        "nbest score --lm @lm.arpa @lists.tsv out",
        LISTS,
        {"kenlm (Python)": "peers/kenlm_nbest.py @lm.arpa @lists.tsv out"},
    ),
    Case("nbest tune @scored.tsv @eval/text out", LISTS),
    Case("nbest best @lists.tsv out", LISTS),
    Case("nbest oracle @lists.tsv @eval/text", LISTS),
    Case("nbest segments @tri.mdl @corpus/lexicon.txt @test.mfcc @test.tsv out", "5 min, 10-best"),
    Case("nbest examples @tri.mdl @corpus/lexicon.txt @1h.mfcc out", "1 h"),
]
