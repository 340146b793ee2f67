"""How far the boundaries of one alignment lie from those of another."""

import functools
import os
import re
import unicodedata
from typing import Any

import numpy as np

from seqkit.errors import InputError, log
from seqkit.io.ctm import Span, read_ctm
from seqkit.io.entries import walk_files
from seqkit.io.textgrid import read_textgrid
from seqkit.scoring import edit

TOLERANCES = (10, 20, 25, 50, 100)  # ms
_PAUSES = frozenset(("", "sil", "sp", "pau", "<sil>", "<eps>", "h#", "#"))
_STRESS = re.compile(r"(?<=[a-z])[012]$|[ˈˌ]")

Labelled = dict[tuple[str, str], list[Span]]  # by recording and speaker


def read_labelled(path: str, tier: str) -> Labelled:
    """From a CTM file, a TextGrid or a tree of them. There, `tier` stands for `SPEAKER - tier` too."""
    found: Labelled = {}
    if not os.path.isdir(path) and not path.lower().endswith(".textgrid"):
        for key, _, span in read_ctm(path):
            found.setdefault((key, ""), []).append(span)
        return {key: sorted(spans, key=lambda span: span.start) for key, spans in found.items()}
    folder = path if os.path.isdir(path) else os.path.dirname(path) or "."
    pattern = re.compile(rf"(?:(.*) - )?{re.escape(tier.removesuffix('s'))}s?( \(aligned\))*", re.IGNORECASE)
    for file in walk_files(path, (".textgrid",)) if os.path.isdir(path) else [path]:
        key = "_".join(os.path.splitext(os.path.relpath(file, folder))[0].split())
        tiers = [item for item in read_textgrid(file).tiers if not item.points]
        chosen = {(key, match[1] or ""): item.spans for item in tiers if (match := pattern.fullmatch(item.name))}
        if not chosen:
            names = ", ".join(repr(item.name) for item in tiers)
            raise InputError(f"{file} has no tier '{tier}'; choose one with --tier from: {names}")
        found |= chosen
    return found


def score_boundaries(ref: str, hyp: str, tier: str, ref_tier: str | None = None) -> dict[str, Any]:
    """`compare_boundaries` for TextGrids, folders of them, or CTM files."""
    true, found = read_labelled(ref, ref_tier or tier), read_labelled(hyp, tier)
    if not any(map(os.path.isdir, (ref, hyp))) and any(path.lower().endswith(".textgrid") for path in (ref, hyp)):
        names = [{name for name, _ in side} for side in (true, found)]
        if len(names[0]) == len(names[1]) == 1:  # one recording each, whatever its files are called
            found = {(min(names[0]), speaker): spans for (_, speaker), spans in found.items()}
    figures = compare_boundaries(true, found)
    if missing := figures["missing_recordings"]:
        log.warning("%s lacks %d of the recordings in %s; their labels count as unpaired", hyp, missing, ref)
    return figures


def compare_boundaries(ref: Labelled, hyp: Labelled) -> dict[str, Any]:
    """Figures for the starts and ends of the labels that both have, pauses aside. Times are in ms.

    Labels are paired by edit distance, whatever their case and stress. A boundary between two pairs counts once.
    """
    if not (keys := sorted(ref.keys() & hyp.keys())):
        sides = [
            f"{side} has '{min(found)[0]}'" if found else f"{side} is empty"
            for side, found in (("REF", ref), ("HYP", hyp))
        ]
        raise InputError(f"no recording and speaker is in both: {' and '.join(sides)}")
    refs, hyps = ([_spoken(side[key]) for key in keys] for side in (ref, hyp))
    ids: dict[str, int] = {}
    numbered = (
        edit.Ragged.of([[ids.setdefault(s.label, len(ids)) for s in spans] for spans in side]) for side in (refs, hyps)
    )
    steps, errors, paired = edit.align(*numbered).steps, list[float](), 0  # type: ignore[arg-type]
    for i, (ours, theirs) in enumerate(zip(refs, hyps, strict=True)):
        row = steps.row(i)
        places = (np.cumsum(row != other)[row == edit.CORRECT] - 1 for other in (edit.INSERTION, edit.DELETION))
        pairs = [(ours[r], theirs[h]) for r, h in zip(*(side.tolist() for side in places), strict=True)]
        times = {(round(a, 6), round(b, 6)) for r, h in pairs for a, b in ((r.start, h.start), (r.end, h.end))}
        errors += [1000 * (b - a) for a, b in sorted(times)]
        paired += len(pairs)
    if not errors:
        raise InputError("no label is in both REF and HYP; are they the same kind of tier, in the same symbols?")
    distance = np.abs(errors)
    return {
        "mean_ms": float(distance.mean()),
        "median_ms": float(np.median(distance)),
        "bias_ms": float(np.mean(errors)),  # above 0 where HYP is late
        **{f"percent_within_{ms}_ms": 100 * float((distance <= ms + 1e-6).mean()) for ms in TOLERANCES},
        "boundaries": len(errors),
        "labels": (labels := sum(len(_spoken(spans)) for spans in ref.values())),
        "unpaired_labels": labels - paired,
        "missing_recordings": len({key for key, _ in ref.keys() - hyp.keys()}),
    }


def _spoken(spans: list[Span]) -> list[Span]:
    return [Span(plain, start, end) for label, start, end in spans if (plain := _plain(label)) is not None]


@functools.lru_cache(1 << 16)
def _plain(label: str) -> str | None:
    """A label without its case and stress, or None for a pause."""
    label = unicodedata.normalize("NFC", label).strip().casefold().replace("’", "'")
    return None if label in _PAUSES else _STRESS.sub("", label)
