"""Finding each speaker's vocal tract length warp from their audio."""

import functools
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.features.options import MfccOptions
from seqkit.frontend.extraction import Audio, Extraction, extract_warped
from seqkit.native.threads import ordered_map
from seqkit.transforms import vtln
from seqkit.transforms.vtln import WarpModel

_SECONDS = 60  # heard of each speaker
_SPEAKERS = 128  # enough to train on; a larger corpus is sampled


def cepstra_at(rate: int) -> MfccOptions:
    """What warps are judged on, whatever features they then serve. Finer filters than usual locate them better."""
    return MfccOptions(sample_frequency=rate, num_mel_bins=30, num_ceps=vtln.CEPSTRA, use_energy=True)


class Voices:
    """The audio of each speaker. Without `speaker`, each utterance is its own."""

    def __init__(
        self,
        entries: Iterable[Audio],
        speaker: Mapping[str, str] | None = None,
        channel: int | None = None,
        allow_upsample: bool = False,
    ) -> None:
        self.channel, self.allow_upsample = channel, allow_upsample
        self.entries: dict[str, list[Audio]] = {}
        for entry in entries:
            self.entries.setdefault(speaker[entry.key] if speaker else entry.key, []).append(entry)

    def train(self, rate: int) -> WarpModel:
        names = sorted(self.entries)
        heard = ordered_map(functools.partial(self._hear, rate), names[:: max(1, -(-len(names) // _SPEAKERS))])
        if not (voices := [voice for voice in heard if voice is not None]):
            raise InputError("none of the audio is usable; `seqkit data validate` says why")
        return vtln.train_warp_model(voices, rate)

    def warps(self, model: WarpModel) -> dict[str, float]:
        """By speaker. One who has no usable audio gets 1."""

        def find(name: str) -> float:
            return 1.0 if (voice := self._hear(model.rate, name)) is None else vtln.best_warp(model.scorer, voice)

        names = sorted(self.entries)
        return dict(zip(names, ordered_map(find, names), strict=True))

    def by_utterance(self, warps: Mapping[str, float]) -> dict[str, float]:
        return {entry.key: warps[name] for name, entries in self.entries.items() for entry in entries}

    def _hear(self, rate: int, name: str) -> np.ndarray | None:
        job = Extraction(cepstra_at(rate), self.channel, self.allow_upsample)
        parts, frames = [], 0
        for entry in sorted(self.entries[name], key=lambda entry: entry.key):
            with suppress(UtteranceError):  # it is reported when its features are made
                parts.append(extract_warped(job, entry, vtln.WARPS.tolist(), blocks=1))
                if (frames := frames + parts[-1].shape[1]) >= 100 * _SECONDS:
                    break
        return vtln.voice_of(np.concatenate(parts, axis=1)) if parts else None
