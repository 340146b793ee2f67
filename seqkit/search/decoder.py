"""The decoder: log-likelihoods in, a word lattice out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError
from seqkit.search import tokens, traces
from seqkit.search.lattice import Lattice, Weights
from seqkit.search.network import Cache, Network, empty_cache, has_room

BEAM_SCALE = 12.0  # Kaldi's decoders count a beam in natural logs of the LM, at an acoustic scale of usually 1 / 12
_CACHED_NODES = 1 << 20  # with their arcs, 170 MB for each thread. When they are used up, the cache starts afresh
_TRACES = 1 << 21  # beyond this many, those that no path needs are dropped before more room is taken


class SearchOptions(NamedTuple):
    beam: float = defaults.BEAM
    lattice_beam: float = defaults.LATTICE_BEAM
    max_active: int = defaults.MAX_ACTIVE  # HMMs, of three states each
    min_active: int = defaults.MIN_ACTIVE


class Decoded(NamedTuple):
    lattice: Lattice  # its words are those of the language model
    score: float  # of the best path
    complete: bool  # False if the beam held no path that ends with a whole word or a pause


class Decoder:
    """Searches one utterance at a time. Each thread needs its own. It gets faster as it meets more of the network."""

    def __init__(self, network: Network, weights: Weights, options: SearchOptions, scale: float = BEAM_SCALE) -> None:
        """A unit of beam stands for a log-likelihood of the LM weight, but of at least `scale`."""
        self.network, self.weights = network, Weights(*map(float, weights))
        unit = max(scale, self.weights.lm_weight)
        beams = (unit * options.beam, unit * options.lattice_beam)
        self._pruning = tokens.Pruning(*beams, options.max_active, min(options.min_active, options.max_active))
        self._cache = empty_cache(1 << 14)
        self._tokens = tokens.empty_tokens(1 << 14)

    def decode(self, blocks: Iterable[np.ndarray]) -> Decoded:
        """`blocks` are the utterance's (frames, columns) log-likelihoods, in as many pieces as is convenient."""
        self._tokens.progress[0] = 0
        self._make_room()
        tokens.begin(self.network, self._cache, self._tokens)
        for block in blocks:
            if block.ndim != 2 or block.shape[1] != self.network.columns:
                raise InputError(f"the log-likelihoods have shape {block.shape}, not {self.network.columns} columns")
            block = np.require(block, np.float32, ["C", "W"])
            while (done := int(tokens.advance(*self._state(), block))) < len(block):
                block = block[done:]
                self._make_room()
        self._make_room()
        complete = bool(tokens.finish(*self._state()))
        found = self._tokens.traces[: self._tokens.progress["traces"][0]]
        lattice = traces.to_lattice(self.network, self.weights, found, self._pruning.lattice_beam)
        return Decoded(lattice, float(found["score"][-1]), complete)

    def _state(self) -> tuple[Network, Weights, tokens.Pruning, Cache, tokens.Tokens]:
        return self.network, self.weights, self._pruning, self._cache, self._tokens

    def _make_room(self) -> None:
        now, most = self._tokens.progress[0], self.network.most_arcs
        live = int(now["active"] + now["exits"]) + most
        if not has_room(self.network, self._cache):
            size = max(min(4 * len(self._cache.nodes), _CACHED_NODES), 1 << (4 * live).bit_length())
            full, self._cache = self._cache, empty_cache(size)
            tokens.move_to(full, self._cache, self._tokens)
        needed = {"active": live, "exits": live, "traces": int(now["traces"]) + 2 * live}
        if needed["traces"] > len(self._tokens.traces) >= _TRACES:
            self._drop_traces()
            needed["traces"] = 2 * (int(now["traces"]) + live)
        for name, size in needed.items():
            if size > len(old := getattr(self._tokens, name)):
                new = np.empty(2 * size, old.dtype)
                new.view(np.uint8)[: old.nbytes] = old.view(np.uint8)
                self._tokens = self._tokens._replace(**{name: new})

    def _drop_traces(self) -> None:
        now = self._tokens.progress[0]
        found = self._tokens.traces[: now["traces"]]
        held = (
            self._tokens.active["trace"][: now["active"]],
            self._tokens.exits["trace"][now["followed"] : now["exits"]],
        )
        slack, moved_to = np.full(len(found), np.inf), np.empty(len(found), np.int32)
        for pointers in held:
            slack[pointers] = 0
        traces.spread_slack(found, slack)
        now["traces"] = traces.compact(found, slack, self._pruning.lattice_beam, moved_to)
        for pointers in held:
            pointers[...] = moved_to[pointers]
