"""Searching the output of a CTC model (Graves et al. 2006): each token is an HMM of itself and then blanks."""

import dataclasses
import json
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.topology import PAUSE, Triphones
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.text import read_lines
from seqkit.ragged import gather, offsets
from seqkit.search.units import HMM

BLANKS = ("<blank>", "<blk>", "<ctc_blank>", "<pad>", "[PAD]", "<eps>", "_", "-", "<s>")  # in order of preference
SEPARATORS = ("|", "<space>", "<sp>", " ")


class CtcTokens(NamedTuple):
    """Phone 0 is the pause, and phone p is the token in column p - 1."""

    columns: int
    blank: int
    separator: int  # the column of the token between words, or -1

    @property
    def left_context(self) -> np.ndarray:
        return np.zeros(self.columns + 1, np.int32)

    @property
    def pause_weights(self) -> tuple[float, float]:
        return 0.0, 0.0

    def codes(self, triphones: Triphones) -> np.ndarray:
        _, phone, right, place, _ = triphones
        return np.where(place == PAUSE, 0, 2 * phone.astype(np.int64) + (phone == right))

    def hmms(self, codes: np.ndarray) -> np.ndarray:
        phone, repeated = np.divmod(codes, 2)
        hmms = np.zeros(len(codes), HMM)
        hmms["pdf"] = self.blank
        hmms["pdf"][phone > 0, 0] = phone[phone > 0] - 1
        hmms["advance"][:, 1] = -np.inf
        hmms["leave"][repeated == 1, 0] = -np.inf  # only a blank tells a token said twice from one that is held
        if self.separator >= 0:  # a pause may hold one more separator
            hmms["pdf"][phone == 0, 1], hmms["advance"][phone == 0, 1] = self.separator, 0
        return hmms


def read_ctc_tokens(path: AnyPath) -> list[str]:
    """A CTC model's tokens in the order of its columns: one a line, `token number` lines, or a vocab.json."""
    name, lines = display_name(path), [line for _, line in read_lines(path)]
    try:
        if "".join(lines).startswith("{") and "".join(lines).endswith("}") and '":' in "".join(lines):
            numbered = list(json.loads("\n".join(lines)).items())
        elif all(len(line.split()) == 2 for line in lines):
            numbered = [(token, int(number)) for token, number in map(str.split, lines)]
        elif any(len(line.split()) > 1 for line in lines):
            raise ValueError("some lines have more than a token")
        else:
            numbered = [(token, number) for number, token in enumerate(lines)]
        numbered.sort(key=lambda pair: pair[1])
        if [number for _, number in numbered] != list(range(len(dict(numbered)))) or len(numbered) < 2:
            raise ValueError("the tokens must differ, and be numbered 0, 1, 2 and so on")
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is not a list of CTC tokens ({error}); give one a line, or a vocab.json") from None
    return [token for token, _ in numbered]


def find_blank(tokens: list[str], blank: str | None = None) -> int:
    """The column of `blank`, or else of the token that is named like one."""
    blank = blank or next((name for name in BLANKS if name in tokens), None)
    if blank not in tokens:
        raise InputError(f"cannot tell which token is the blank; pass --blank with one of: {' '.join(tokens[:40])}")
    return tokens.index(blank)


def find_separator(tokens: list[str]) -> int:
    """The column of the token between words, or -1."""
    return next((tokens.index(name) for name in SEPARATORS if name in tokens), -1)


def for_tokens(lexicon: Lexicon, tokens: list[str], blank: str | None = None) -> tuple[CtcTokens, Lexicon]:
    """The units, and `lexicon` spelled in them: each word ends with the separator, if the model has one."""
    _check_spelling(lexicon, tokens)
    separator = find_separator(tokens)
    units = CtcTokens(len(tokens), find_blank(tokens, blank), separator)

    # Noise words such as <UNK> are no use unless the model has tokens for them.
    usable = np.array([phone in tokens or phone not in lexicon.noises for phone in lexicon.phones])
    prons = np.logical_and.reduceat(usable[lexicon.pron_phones], lexicon.first_phone[:-1])
    counts = np.add.reduceat(prons.astype(np.int64), lexicon.first_pron[:-1])
    first_phone, phones = gather(lexicon.first_phone, np.flatnonzero(prons))
    lexicon = dataclasses.replace(
        lexicon,
        words=[word for word, count in zip(lexicon.words, counts, strict=True) if count],
        unknown=int(np.count_nonzero(counts[: lexicon.unknown])) if counts[lexicon.unknown] else -1,
        first_pron=offsets(counts[counts > 0]),
        first_phone=first_phone,
        pron_phones=lexicon.pron_phones[phones],
        pron_logprob=lexicon.pron_logprob[prons],
        pron_line=None if lexicon.pron_line is None else lexicon.pron_line[prons],
    ).for_phones(["(pause)", *tokens])
    if separator >= 0:
        lacking = lexicon.pron_phones[first_phone[1:] - 1] != separator + 1
        lexicon = dataclasses.replace(
            lexicon,
            pron_phones=np.insert(lexicon.pron_phones, first_phone[1:][lacking], separator + 1),
            first_phone=first_phone + offsets(lacking),
        )
    return units, lexicon


def _check_spelling(lexicon: Lexicon, tokens: list[str]) -> None:
    """Refuse in a few words a lexicon of phones for a model of letters, and the like."""
    foreign = np.array([phone not in tokens and phone not in lexicon.noises for phone in lexicon.phones])
    if np.logical_or.reduceat(foreign[lexicon.pron_phones], lexicon.first_phone[:-1]).mean() > 0.5:
        raise InputError(
            f"{lexicon.source} spells most words with symbols that are not the model's tokens, such as "
            f"{' '.join(np.array(lexicon.phones)[foreign][:8])}. The tokens are {' '.join(tokens[:40])}. "
            "For a model of letters a line is like `CAT C A T`; see docs/other-models.md"
        )


def are_probabilities(outputs: np.ndarray) -> bool:
    return bool(outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=1e-2))


def log_posteriors(outputs: np.ndarray) -> np.ndarray:
    """From a network's logits, log probabilities or probabilities, (frames, tokens)."""
    if are_probabilities(outputs):
        return np.log(np.maximum(outputs, np.float32(1e-30)))
    shifted = outputs - outputs.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
