"""What fuzz.py reads: for each format, a function of a path, the modules whose coverage guides it, and sound inputs."""

import io
import json
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from seqkit.causal import bins, processes
from seqkit.causal.text import read_symbols
from seqkit.corpus.lexicon import read_lexicon
from seqkit.io import ctm, elan, htk, hts, lattice_archive, mlf, models, nbest, scp, specifiers, tables, textgrid
from seqkit.io.audio import Recording, Wave
from seqkit.io.compression import compress
from seqkit.io.objects import encode_object
from seqkit.io.sentences import read_sentences
from seqkit.io.spreadsheet import read_sheet
from seqkit.io.summaries import measure_table
from seqkit.io.vocabulary import Vocabulary
from seqkit.io.word_graph import WordGraph, make_columns
from seqkit.lm.class_file import read_classes
from seqkit.lm.ngram import read_ngram
from seqkit.mers.kinds import open_problem
from seqkit.rescoring.importing import import_lists
from seqkit.rescoring.weights import read_weights
from seqkit.scoring.forms import Source, pair_up
from seqkit.scoring.transcripts import number_tokens
from seqkit.search import lattice_table, lattice_tasks
from seqkit.series.inputs import read_data
from seqkit.synthesis.text import english, labels, tokens


class Target(NamedTuple):
    read: Callable[[str], object]
    modules: str
    seeds: list
    extension: str = ""


def text_of(path):
    return Path(path).read_bytes().decode(errors="ignore")


def beside(path, extension, content):
    (other := Path(path + extension)).write_bytes(content)
    return str(other)


def table(path):
    return measure_table(f"ark:{path}"), list(tables.read_table(f"ark:{path}"))


def script(path):
    """Values are taken apart and never opened, as one may be a command or a device."""
    parts = [scp.locate(entry.value).part for entry in scp.read_scp(path).values()]
    return [scp.select(MATRIX, part) for part in parts if part]


def specifier(path):
    return specifiers.parse_source(text_of(path)), specifiers.parse_target(text_of(path))


def audio(path):
    return Recording(path).info(), Recording(path).read(), Recording(path).read(None, 0.001, 0.002)


def ngram(path):
    model = read_ngram(path)
    return model.score([*model.words, "?", *model.words[::-1]]), model.vocabulary


def sentences(path):
    return [list(read_sentences(path, Vocabulary(["</s>"]), add=True, keyed=keyed)) for keyed in (True, None)]


def lattices(path):
    for entry in lattice_table.read_lattices(path):
        yield lattice_tasks.summarise([entry]), lattice_tasks.best_words(entry), lattice_tasks.nbest_list(entry, 3)
        yield lattice_tasks.timed_words(entry, mbr=True), lattice_tasks.oracle_words(entry, ["a", "b"])
        for form in ("slf", "seqkit"):
            with lattice_table.write_lattices("/dev/null", form=form) as out:
                out.add(*entry)


def lattice_record(path):
    """The input lacks the lead, which is made to fit, so that mutations get past the checksum."""
    body = Path(path).read_bytes()
    lead = struct.pack("<8sII", lattice_archive.MAGIC, lattice_archive.VERSION, zlib.crc32(body))
    return lattices(beside(path, ".lat", lead + body))


def lists(path):
    return [
        (one.scores, one.keys, one.strings(), one.words.ids, one.text([one.ranks])) for one in nbest.read_nbest(path)
    ]


def transcripts(path):
    source = Source(path, Path(path).read_bytes(), Path(path).suffix[1:])
    pair = pair_up(source, Source("hyp", CTM.encode(), "ctm") if source.form == "stm" else source)
    return number_tokens([pair.ref, pair.hyp])


def questions(path):
    asker = labels.new_asker(path, names := [line.split()[-1] for line in LABELS.splitlines()])
    return asker.contexts(names), asker.questions()


def sheet(path):
    found = read_sheet(path)
    return found.present([0]), found.labels(0), found.numbers([found.width - 1]), found.select("1-")


def model(path):
    """The input is the header, and is given the right length."""
    header = Path(path).read_bytes()
    return models.read_model(beside(path, ".mdl", struct.pack("<Q", len(header)) + header + bytes(24)))


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def entry(item):
    return b"key " + b"".join(map(bytes, encode_object(item, False)))


def sound(form, subtype):
    return written(lambda file: soundfile.write(file, np.linspace(-1, 1, 40), 8000, subtype, format=form))


def model_header():
    body = {"kind": "ngram", "version": 1, "info": {"order": 2.5}}
    stored = {"crc32": models._checksum(json.dumps(body), {"a": np.zeros(6, np.float32)}), "model": body}
    array = {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}
    return json.dumps({"__metadata__": {"seqkit": json.dumps(stored)}, "a": array})


MATRIX = np.arange(30, dtype=np.float32).reshape(10, 3)
OBJECTS = [MATRIX[:2], MATRIX[0].astype(float), np.arange(3), Wave(MATRIX[0], 8000)]
ARCS = [(0, 1, 0, -1, -2, 0), (0, 1, 1, -2, -1, 0), (1, 2, -1, -1, -1, 0), (1, 3, 1, -3, -1, 0), (2, 3, 0, -1, 0, 0)]
GRAPH = WordGraph("u", ["a", "b"], make_columns([0, 5, 7, 9], ARCS, ""), 0.01, 10.0)
ARPA = "\\data\\\nngram 1=4\nngram 2=2\nngram 3=1\n\n\\1-grams:\n-99 <s> -0.3\n-0.5 </s>\n-0.4 a -0.2\n-1 <unk>\n\n"
ARPA += "\\2-grams:\n-0.2 <s> a -0.1\n-0.3 a </s>\n\n\\3-grams:\n-0.1 <s> a </s>\n\n\\end\\\n"
SLF = "VERSION=1.0\nUTTERANCE=u.lat\nbase=10 lmscale=12 wdpenalty=-1 acscale=1 prscale=1 tscale=1 frameshift=0.01\n"
SLF += "start=0 end=2\nN=3 L=3\nI=0 t=0\nI=1 t=0.1 W=a\nI=2 t=0.3\nJ=0 S=0 E=1 a=-3 l=-1\nJ=1 S=1 E=2 W=\\'b r=-1\n"
SLF += 'J=2 S=0 E=2 W="c d" a=-9\n'
KALDI_LATTICE = "u-1\n0 1 a 1.5,2,1_2_3\n0 1 b 2,2,1_1_1\n1 2 3 b 1,0.5\n2 0,1,\n\n"
MLF = '#!MLF!#\n"*/u.lab"\n0 100000 a -1.5 w\n100000 300000 "b c" -2\n///\n\\303\\251\n.\n"v.rec"\n\'x\'\n.\n'
NBEST = "key\trank\tacoustic\tlm\twords\nu\t1\t-10.5\t-2e1\ta b\nu\t2\t-11\t-3\ta\nv\t1\t0\t0\t\n"
CTM = (
    ";; note\nr A 0.1 0.2 a 0.9\nr A * * <ALT_BEGIN>\nr A 0.4 0.1 b\nr A * * <ALT>\nr A 0.4 0.1 @\nr A * * <ALT_END>\n"
)
TEXTGRID = 'File type = "ooTextFile"\nObject class = "TextGrid"\n0 2 <exists> 2\n"IntervalTier" "words" 0 2 2\n'
TEXTGRID += '0 1 "a ""b""" ! note\n1 2 ""\n"TextTier" "tones" 0 2 1\n0.5 "H"\n'
ELAN = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><MEDIA_DESCRIPTOR MIME_TYPE="audio" TIME_ORIGIN="5"/>
<TIME_SLOT TIME_SLOT_ID="s" TIME_VALUE="10"/><TIME_SLOT TIME_SLOT_ID="e" TIME_VALUE="90"/><TIER TIER_ID="t"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="s" TIME_SLOT_REF2="e"><ANNOTATION_VALUE>hi</ANNOTATION_VALUE>
</ALIGNABLE_ANNOTATION></ANNOTATION></TIER><TIER TIER_ID="g" PARENT_REF="t"><ANNOTATION>
<REF_ANNOTATION ANNOTATION_ID="b" ANNOTATION_REF="a"/></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""
LABELS = "0 50000 x^x-sil+a=b@1_2/A:0_0_0/B:1-1-2@1-1&1-4#1-3$1-4!0-1;0-1|a[2]\n50000 90000 x^sil-a+b=x@2_1/A:1[2]\n"
SHEETS = ['name,F1,x\n"a, b",1.5,2\nc,NA,3e2\n', "sep=;\nname;x\na;1,5\nb;2,5\n", "# note\n1 2\n3 4\n", "a\tb\n1\t2\n"]
SERIES = ["time,x\n" + "".join(f"{t},{t % 3}.5\n" for t in range(9)), "x\n" + "1\n2\n" * 160]
SERIES += ["date,id,x\n" + "".join(f"2020-01-0{t} 10:00:00,a,{t}\n" for t in range(1, 9))]
PROSE = [
    "Dr. Smith paid $1,234.50 on 3/4/2021 at 10:30 a.m., 5% of £2m; call (555) 123-4567 or a.b@c.org.",
    "Henry VIII, No. 5, 1990s, 21st, 1/2, 3-4 kg, -5 °C, v1.2.3, 2 + 2 = 4, 2020-01-31, https://x.org/a U.S.A. Jan. 5",
]
MATRIX_MARKET = "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 0.5\n1 2 0.5\n2 1 1\n"

TABLES = "io.archives io.objects io.cursor io.entries io.summaries"
LATTICES = "search.lattice_table search.lattice_tasks search.mbr io.word_graph"
SCORING = "io.nist io.ctm scoring.forms scoring.transcripts"
TARGETS = {
    "archive": Target(table, TABLES, [*map(entry, OBJECTS), b"p \0B\4\1\0\0\0\4\1\0\0\0\4\7\0\0\0\4\0\0\x80?"]),
    "text-archive": Target(
        table,
        TABLES,
        [
            "a [\n 1 2.5\n 3 4e1 ]\n",
            "a [ 1 2 ]\n",
            "a 1 2\nb x y\n",
            "a [ 1 0.5 ] [ ]\n",
            "a [\n" + "1.25 -2e-3\n" * 99 + "]\n",
        ],
    ),
    "compressed": Target(table, "io.compression io.objects", [entry(compress(MATRIX, method)) for method in (2, 3, 5)]),
    "npz": Target(
        lambda path: tables.read_table(path), TABLES, [written(lambda f: np.savez(f, a=MATRIX, b=["x"]))], ".npz"
    ),
    "scp": Target(script, "io.scp io.text", ["a x.ark:12[0:3,1:2]\nb cat x |\nc.mfc\nd y[:,0:1]\n"]),
    "specifier": Target(specifier, "io.specifiers", ["ark,t:-", "scp,p:a.scp", "a.txt.gz"]),
    "wav": Target(audio, "io.wav io.audio", [sound("WAV", "PCM_16"), sound("WAVEX", "FLOAT"), sound("WAV", "ULAW")]),
    "sphere": Target(audio, "io.audio", [sound("NIST", "PCM_16"), sound("NIST", "ULAW")]),
    "htk": Target(table, "io.htk", [htk.encode_htk(MATRIX, kind, 0.01) for kind in ("MFCC_E", "USER_C_K")]),
    "mlf": Target(mlf.read_mlf, "io.mlf", [MLF.replace("///\n", "")]),
    "arpa": Target(ngram, "io.arpa lm.ngram lm.building", [ARPA]),
    "sentences": Target(sentences, "io.sentences io.vocabulary", ["<s> a b </s>\nc\u00a0d éléphants\r\n"]),
    "word-classes": Target(read_classes, "lm.class_file", ["a\t1\nb\t2\n"]),
    "slf": Target(lattices, f"io.slf {LATTICES}", [SLF]),
    "kaldi-lattice": Target(lattices, f"io.kaldi_lattice {LATTICES}", [KALDI_LATTICE]),
    "lattice": Target(
        lattice_record,
        f"io.lattice_archive {LATTICES}",
        [written(lambda f: lattice_archive.write_record(f, GRAPH))[16:]],
    ),
    "nbest": Target(lists, "io.nbest io.nbest_layout", [NBEST]),
    "nbest-import": Target(
        lambda path: import_lists(path, "/dev/null"),
        "rescoring.importing io.mlf",
        [NBEST, MLF, "u-1\n0 1 a 1,2,1_1\n1\n\n", "u-1 a b\nu-2 a\n"],
    ),
    "weights": Target(read_weights, "rescoring.weights", ["acoustic 1\nlm 12.5\n"]),
    "ctm": Target(
        lambda path: (transcripts(path), ctm.read_channels(path)),
        SCORING,
        ["r A 0.1 0.2 a 0.9\nr A 0.4 0.1 b\n"],
        ".ctm",
    ),
    "ctm-alternatives": Target(transcripts, SCORING, [CTM], ".ctm"),
    "stm": Target(transcripts, SCORING, ["r A ann 0 1.5 <o,f0> a { b / @ } (c)\nr A bob 2 3 d\n"], ".stm"),
    "trn": Target(transcripts, SCORING, ["a { b / c d } (e) (u-1)\n(u-2 -5)\n"], ".trn"),
    "textgrid": Target(textgrid.read_textgrid, "io.textgrid", [TEXTGRID, TEXTGRID.encode("utf-16")]),
    "elan": Target(elan.read_elan, "io.elan", [ELAN]),
    "hts-labels": Target(hts.read_labels, "io.hts", [LABELS]),
    "hts-questions": Target(questions, "io.hts synthesis.text.labels", ['QS "C-a" {*-a+*,?^*}\nCQS "n" {@(\\d+)_}\n']),
    "lexicon": Target(
        read_lexicon,
        "corpus.lexicon corpus.lexicon_text",
        [";;; c\nA  AH0 # n\nA(2) EY1\n", "a 0.5 x y\nb\t1\t0.2\t1.1\t0.9\tz\n"],
    ),
    "spreadsheet": Target(sheet, "io.spreadsheet", SHEETS),
    "english": Target(
        lambda path: tokens.tokens(english.normalize(text_of(path))),
        "synthesis.text.english synthesis.text.numbers synthesis.text.tokens",
        PROSE,
    ),
    "model": Target(model, "io.models", [model_header()]),
    "symbols": Target(read_symbols, "causal.text", ["0110é\n", "a b cc\nb\n"]),
    "numbers": Target(lambda path: bins.read_numbers(path, 3), "causal.bins", ["x\n1.5\n-2\n3e1\n4\n", "1 2 3\n4 5\n"]),
    "process": Target(processes.read_process, "causal.processes", ["A A 0 1/2\nA B 1 0.5\nB A 1 1\n"]),
    "series": Target(read_data, "series.sheets series.clocks io.long_sheets", SERIES, ".csv"),
    "mers": Target(
        open_problem,
        "mers.kinds mers.sheets mers.matrices mers.spectra",
        [",a,b\na,0.5,0.5\nb,1,0\n", "1\n2\n4\n2\n", MATRIX_MARKET],
    ),
}
