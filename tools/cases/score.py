"""`seqkit score`."""

from functools import partial

import numpy as np

from cases import Case


def transcripts(utterances, length, inputs, out):
    """A reference with Zipf's law over 20,000 words, and three systems with 15 % errors, in each of the forms."""
    rng = np.random.default_rng(0)
    vocabulary = ["".join(map(chr, rng.integers(65, 91, rng.integers(2, 4 + len(str(n)))))) for n in range(20_000)]

    def draw(count):
        return [vocabulary[rank] for rank in (len(vocabulary) ** rng.random(count)).astype(int)]

    def misheard(words):
        choices = zip(words, draw(len(words)), rng.choice(4, len(words), p=[0.85, 0.1, 0.03, 0.02]), strict=True)
        return [heard for word, other, error in choices for heard in ([word], [other], [], [word, other])[error]]

    lengths = 1 + rng.poisson(length - 1, inputs.amount(utterances)) if utterances > 1 else [inputs.amount(length)]
    reference = list(map(draw, lengths))
    out.mkdir()
    write_forms(out / "ref", reference)
    for system in "123":
        write_forms(out / system, map(misheard, reference))


def write_forms(path, utterances):
    """Each speaker is a recording, with an utterance every 30 seconds. All end alike, as SCTK's rover needs."""
    with open(path, "w") as text, open(f"{path}.stm", "w") as stm, open(f"{path}.ctm", "w") as ctm:
        for number, words in enumerate(utterances):
            speaker, start = f"speaker{number // 100:04}", number % 100 * 30
            print(f"{speaker}-{number:06}", *words, file=text)
            print(speaker, 1, speaker, start, start + 30, *words, "END", file=stm)
            ctm.writelines(
                f"{speaker} 1 {start + n / 4:.2f} 0.25 {word} 0.9\n" for n, word in enumerate([*words, "END"])
            )


def counted(name, usual, variant=""):
    peers = {
        "Kaldi": f"compute-wer ark:@{name}/ref ark:@{name}/1",
        "jiwer": f"peers/jiwer_wer.py @{name}/ref @{name}/1",
    }
    if name == "talk":  # its table would grow with the square of the length
        del peers["Kaldi"]
    return Case(f"score wer @{name}/ref @{name}/1", usual, peers, variant)


INPUTS = {
    "said": partial(transcripts, 2500, 20),
    "talk": partial(transcripts, 1, 10_000),
    "aligned": "seqkit align @tri.mdl @corpus/lexicon.txt @30min.files @@",
    "copy": "seqkit vocoder synthesize @2min.params @@",
}
CASES = [
    counted("said", "2,500 utterances"),
    counted("talk", "one of 10,000 words", "(long)"),
    Case(
        "score wer @said/ref.stm @said/1.ctm",
        "2,500 utterances",
        {"SCTK": "sctk sclite -r @said/ref.stm stm -h @said/1.ctm ctm -o rsum stdout -f 0"},
        "(STM, CTM)",
    ),
    Case(
        "score compare @said/ref @said/1 @said/2",
        "2,500 utterances",
        {"Kaldi": "compute-wer-bootci ark:@said/ref ark:@said/1 ark:@said/2"},
    ),
    Case(
        "score rover @said/1.ctm @said/2.ctm @said/3.ctm out",
        "3 systems of them",
        {"SCTK": "sctk rover -h @said/1.ctm ctm -h @said/2.ctm ctm -h @said/3.ctm ctm -m meth1 -o out"},
    ),
    Case("score boundaries @aligned @aligned", "30 min"),
    Case("score mcd @2min @copy", "2 min"),
    Case("score pitch @2min @copy", "2 min"),
]
