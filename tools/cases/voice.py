"""`seqkit voice`. The steps all start from models of the usual input."""

from cases import Case

CORPUS = "@labels.ark @params.ark"


def festival_script(inputs, out):
    lines = ["(voice_cmu_us_slt_arctic_hts)"]
    for number, line in enumerate(inputs["sentences"].read_text().splitlines()):
        words = line.partition(" ")[2].replace("\\", "").replace('"', "")
        lines.append(f'(utt.save.wave (SynthText "{words}") "{number}.wav" \'riff)')
    out.write_text("\n".join(lines))


SHARED = {
    "language.mdl": "seqkit voice labels --lexicon @corpus/lexicon.txt --aligner @tri.mdl "
    "--write-language @@ @10min out.ark",
    "flat.voice": f"seqkit voice init @language.mdl {CORPUS} @@",
    "tied.voice": f"seqkit voice cluster @flat.voice {CORPUS} @@",
}
INPUTS = {
    "labels.ark": "seqkit voice labels --language @language.mdl --aligner @tri.mdl @10min @@",
    "params.ark": "seqkit vocoder analyze @10min @@",
    "sentences": "head -n #50 @5h/text | cut -d' ' -f1-11 | tr A-Z a-z >@@",
    "sentences.scm": festival_script,
}
CASES = [
    Case("voice train --lexicon @corpus/lexicon.txt @10min out", "10 min"),
    Case("voice say @tied.voice @sentences out", "50 sentences", {"Festival": "festival --batch @sentences.scm"}),
    Case("voice labels --language @language.mdl --aligner @tri.mdl @10min out.ark", "10 min"),
    Case(f"voice init @language.mdl {CORPUS} out", "10 min"),
    Case(f"voice reestimate --num-iters 1 @flat.voice {CORPUS} out", "10 min, once"),
    Case(f"voice cluster --trees 1 @flat.voice {CORPUS} out", "10 min, one tree"),
    Case(f"voice mge --epochs 1 @tied.voice {CORPUS} out", "10 min, once"),
    Case("voice generate @tied.voice @labels.ark out.ark", "10 min"),
]
