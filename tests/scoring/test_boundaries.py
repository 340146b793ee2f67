import json

import pytest

from seqkit.io.ctm import Span
from seqkit.io.textgrid import TextGrid, Tier, encode_textgrid

REF = [Span("sil", 0, 0.1), Span("AH0", 0.1, 0.2), Span("B", 0.2, 0.3), Span("K", 0.5, 0.6), Span("D", 0.6, 0.7)]
HYP = [Span("ah1", 0.11, 0.17), Span("b", 0.17, 0.3), Span("g", 0.3, 0.66), Span("d", 0.66, 0.7)]


def save(path, name, spans):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_textgrid(TextGrid(0, 1, [Tier(name, spans)])))
    return path


def test_errors_worked_by_hand(seqkit, tmp_path):
    save(tmp_path / "ref/day 1/a.TextGrid", "phones", REF), save(tmp_path / "ref/b.TextGrid", "phone", REF)
    one = save(tmp_path / "hyp/day 1/a.TextGrid", "phones", HYP)
    (tmp_path / "hyp.ctm").write_text("".join(f"day_1/a 1 {a} {b - a:.2f} {label}\n" for label, a, b in HYP))
    for ref, hyp, missing in (("ref", "hyp", 1), ("ref", "hyp.ctm", 1), ("ref/b.TextGrid", one, 0)):
        figures = json.loads(seqkit("score", "boundaries", "--json", tmp_path / ref, tmp_path / hyp).out)
        # +10, -30 and 0 round the first two phones, and +60 and 0 round the last.
        assert [figures[f"{name}_ms"] for name in ("mean", "median", "bias")] == pytest.approx([20, 10, 8])
        assert [figures[f"percent_within_{ms}_ms"] for ms in (10, 25, 50, 100)] == [60, 60, 80, 100]
        assert (figures["missing_recordings"], figures["unpaired_labels"]) == (missing, 1 + 4 * missing)


def test_what_cannot_be_compared_is_refused(seqkit, tmp_path):
    ref, other = save(tmp_path / "r/a.TextGrid", "phones", REF), save(tmp_path / "h/b.TextGrid", "phones", [REF[0]])
    assert "choose one with --tier from: 'phones'" in seqkit("score", "boundaries", "--tier=x", ref, ref, status=1).err
    assert "REF has 'a' and HYP has 'b'" in seqkit("score", "boundaries", ref.parent, other.parent, status=1).err
    assert "no label is in both" in seqkit("score", "boundaries", ref, other, status=1).err
