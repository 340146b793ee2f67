"""`seqkit lattice`. Each side reads its own binary form of the same lattices."""

from functools import partial
from itertools import cycle, islice

from cases import Case
from cases.kaldi import numbered

SCALE = f"--acoustic-scale={1 / 15}"


def number_words(inputs, out):
    lines = (inputs["corpus"] / "lexicon.txt").read_text().splitlines()
    words = dict.fromkeys(["<eps>", "<s>", "</s>", "<unk>", "<UNK>", *(line.split()[0] for line in lines)])
    out.write_text("".join(f"{word} {number}\n" for number, word in enumerate(words)))


def number_arpa(inputs, out):
    """The corpus's language model with numbers for its words, which Kaldi's compiler of it needs."""
    number, order = dict(map(str.split, inputs["words.txt"].read_text().splitlines())), 0
    with open(out, "w") as file:
        for fields in map(str.split, inputs["lm.arpa"].read_text().splitlines()):
            if fields and fields[0].startswith("\\"):
                order = int(fields[0][1]) if fields[0][1].isdigit() else 0
            elif fields:
                fields[1 : order + 1] = (number[word] for word in fields[1 : order + 1])
            print(*fields, file=file)


def repeated(count, inputs, out):
    """The test set's lattices and their transcripts, over and over under new keys."""
    lattices = inputs["decoded.txt"].read_text().split("\n\n")[:-1]
    said = {line.split()[0]: line for line in (inputs["corpus"] / "test" / "text").read_text().splitlines()}
    out.mkdir()
    with open(out / "lattices.txt", "w") as table, open(out / "text", "w") as text:
        for number, lattice in enumerate(islice(cycle(lattices), max(inputs.amount(count), 20))):
            table.write(f"{number:06}-{lattice}\n\n")
            text.write(f"{number:06}-{said[lattice.split()[0]]}\n")
    folder = f"../{inputs.size}/{out.name}"
    line = f"seqkit lattice copy --words @words.txt {folder}/lattices.txt {folder}/lattices"
    inputs.workspace.run(inputs.shell(line))


SHARED = {
    "words.txt": number_words,
    "decoded": "seqkit decode --lattices @@ @tri.mdl @corpus/lexicon.txt @lm.arpa @corpus/test hyp",
    "decoded.txt": "seqkit lattice copy --words @words.txt @decoded @@",
    "lm.bin": "seqkit lm copy @lm.arpa @@",
    "lm.int": number_arpa,
    "lm.carpa": "arpa-to-const-arpa --bos-symbol=1 --eos-symbol=2 @lm.int @@",
}
COUNTS = {"eval": 2500, "dev": 250}
INPUTS = {"dev.pruned": "seqkit lattice prune --beam 3 @dev/lattices @@"}
for name, count in COUNTS.items():
    INPUTS[name] = partial(repeated, count)
    INPUTS[f"{name}.kaldi"] = f"lattice-copy ark:@{name}/lattices.txt ark:@@"
    INPUTS[f"{name}.int"] = numbered("@words.txt", f"@{name}/text") + " >@@"


def case(verb, peer, variant="", *, table="eval", outputs="out"):
    """`peer` reads IN. Kaldi takes most of a minute over some jobs, so those get the smaller table."""
    line, peers = f"lattice {verb} @{table}/lattices {outputs}", {"Kaldi": peer.replace("IN", f"ark:@{table}.kaldi")}
    return Case(line, f"{COUNTS[table]:,} lattices", peers, variant)


CASES = [
    case("best", f"lattice-best-path {SCALE} IN ark,t:out"),
    case("best --mbr", f"lattice-mbr-decode {SCALE} IN ark,t:out", "--mbr"),
    case("nbest", f"lattice-to-nbest {SCALE} --n=10 IN ark:- | nbest-to-linear ark:- '' ark,t:out", table="dev"),
    case("ctm", f"lattice-to-ctm-conf {SCALE} IN out"),
    case(
        "rescore --old-lm @lm.bin @lm.bin",
        "lattice-lmrescore-const-arpa --lm-scale=-1 IN @lm.carpa ark:- | "
        "lattice-lmrescore-const-arpa ark:- @lm.carpa ark:out",
        table="dev",
    ),
    case("prune --beam 4", f"lattice-prune {SCALE} --beam=4 IN ark:out"),
    case("oracle", "lattice-oracle IN ark:@dev.int ark,t:out", table="dev", outputs="@dev/text out"),
    case("copy", "lattice-copy IN ark:out"),
]
