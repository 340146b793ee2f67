"""Training and scoring a model of any kind, and sweeping over the length of its histories."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from seqkit.causal import reconstruction, trees
from seqkit.causal.alphabet import Alphabet, Sequences
from seqkit.causal.histories import count_histories
from seqkit.causal.options import DEFAULTS, KINDS, MAX_LENGTH, MAX_SIGNIFICANCE, TREES, USED_BY, Options
from seqkit.causal.storage import Model
from seqkit.errors import MAX_SKIPPED, InputError

log = logging.getLogger(__name__)

_LONGEST_DEFAULT = 8
_TOLERATED = 0.01  # the share of symbols that may go unexplained, or unused, without a warning


def train(data: Sequences, options: Options = DEFAULTS) -> Model:
    """Fit a model, and warn if it leaves much of the data out."""
    model = _fit(data, options)
    if model.kind in TREES:
        return model
    size, length, lengths = len(data.ids), model.max_length, np.diff(data.bounds)
    if len(data.alphabet) ** length > size:
        log.warning("%d symbols are few for histories of length %d; a smaller --max-length is safer", size, length)
    if (short := lengths[lengths <= length]).sum() > _TOLERATED * size:
        log.warning("%d of %d sequences are no longer than --max-length, and go unused", len(short), len(lengths))
    if (share := model.notes["unexplained"] / np.maximum(lengths - length, 0).sum()) > _TOLERATED:
        log.warning("the machine leaves %.1f%% of the symbols unexplained; try `seqkit causal sweep`", 100 * share)
    return model


def default_length(data: Sequences) -> int:
    """Half the length at which there would be as many possible histories as symbols, and at most 8."""
    supported = int(math.log(len(data.ids)) / math.log(max(len(data.alphabet), 2)) / 2)
    typical = int(np.median(np.diff(data.bounds)))
    return max(min(supported, typical // 2, _LONGEST_DEFAULT), 1)


def score(model: Model, data: Sequences, max_unknown: float = MAX_SKIPPED) -> dict[str, Any]:
    """The cost of all the data in bits. A symbol outside the model's alphabet costs as much as one never seen there."""
    known, unknown = _translate(data, model.alphabet, max_unknown)
    size = len(data.ids)
    bits = abs(float(model.log_probabilities(known).sum()))
    counts = {"sequences": len(data.bounds) - 1, "symbols": size, "unknown_symbols": unknown}
    return counts | {"bits": bits, "bits_per_symbol": bits / size, "perplexity": 2 ** (bits / size)}


def hold_out(data: Sequences, share: float = 0.1) -> tuple[Sequences, Sequences]:
    """The data without its last `share` of symbols, and these."""
    cut, bounds = int(len(data.ids) * (1 - share)), data.bounds
    if not 0 < cut < len(data.ids):
        raise InputError("there are too few symbols to hold some out")
    head = data._replace(ids=data.ids[:cut], bounds=np.append(bounds[bounds < cut], cut))
    return head, data._replace(ids=data.ids[cut:], bounds=np.append(0, bounds[bounds > cut] - cut))


def sweep(data: Sequences, held_out: Sequences, settings: Sequence[Options]) -> list[dict[str, Any]]:
    """A row of figures for each setting at each length from 1 to its `max_length`, or to the first with an `error`."""
    for options in settings:
        _check(options)
    held_out, rows = _translate(held_out, data.alphabet, MAX_SKIPPED)[0], []
    for options in settings:
        longest = default_length(data) if options.max_length is None else options.max_length
        for length in range(min(longest, 1), longest + 1):
            row: dict[str, Any] = {"kind": options.kind, "max_length": length}
            row |= {"resolution": options.resolution} if options.kind == "rcs" else {}
            try:
                model = _fit(data, options._replace(max_length=length))
            except InputError as error:
                rows.append(row | {"error": str(error)})
                break
            rows.append(row | model.figures() | {"held_out_bits": abs(float(model.log_probabilities(held_out).mean()))})
    if all("error" in row for row in rows):
        raise InputError(rows[0]["error"])
    return rows


def _translate(data: Sequences, alphabet: Alphabet, max_unknown: float) -> tuple[Sequences, int]:
    """The data under a model's alphabet, and the number of its symbols that are not in it."""
    known = data.within(alphabet)
    strange = known.ids == len(alphabet)
    if unknown := int(np.count_nonzero(strange)):
        example = data.alphabet.symbols[data.ids[strange.argmax()]]
        finding = f"{unknown} of {len(strange)} symbols, such as '{example[:40]}', are not in the model's alphabet"
        if unknown > max_unknown * len(strange):
            raise InputError(f"{finding}; check that they are parted as in training, or score with --max-unknown 1")
        log.warning("%s", finding)
    return known, unknown


def _fit(data: Sequences, options: Options) -> Model:
    _check(options)
    data.check(len(data.alphabet))
    length = default_length(data) if options.max_length is None else options.max_length
    if (longest := np.diff(data.bounds).max()) == 1 and length:
        raise InputError("each sequence is a single symbol; give longer ones, or --max-length 0")
    if options.kind == "vlmm":
        return trees.prune(data.alphabet, trees.count_contexts(data, length), options.cutoff)
    if options.kind == "ctw":
        return trees.weigh(data.alphabet, trees.count_contexts(data, length))
    if longest <= length:
        raise InputError(f"no sequence is longer than the histories, of length {length}; choose a smaller --max-length")
    levels = count_histories(data.ids, data.bounds, len(data.alphabet), length)
    if options.kind == "chain" or length == 0:
        return reconstruction.fixed_order_chain(data, levels)
    machine = reconstruction.causal_states(data, levels, options)
    machine.notes.update({name: getattr(options, name) for name, kinds in USED_BY.items() if options.kind in kinds})
    return machine


def _check(options: Options) -> None:
    if options.kind not in KINDS:
        raise InputError(f"there is no kind '{options.kind}'; choose one of {', '.join(KINDS)}")
    if not 0 <= (options.max_length or 0) <= MAX_LENGTH:
        raise InputError(f"--max-length must lie between 0 and {MAX_LENGTH}")
    if not 1e-100 <= options.significance <= MAX_SIGNIFICANCE:
        raise InputError(f"--significance must lie between 1e-100 and {MAX_SIGNIFICANCE}")
    if not (0 <= options.resolution <= 1 and 0 <= options.min_prob <= 1 and options.max_states >= 1):
        raise InputError("--resolution and --min-prob must lie between 0 and 1, and --max-states be 1 or more")
