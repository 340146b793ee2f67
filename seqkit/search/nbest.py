"""A lattice's best distinct word strings, by determinising only what they need (Mohri and Riley, 2002)."""

import heapq
from typing import NamedTuple

import numpy as np

from seqkit.errors import UtteranceError
from seqkit.native import kernel
from seqkit.search.lattice import NO_PATH, NO_WORD, Lattice, Weights, arc_scores, first_arcs, sweep_both_ways

MAX_TOKENS = 50_000_000


class Paths(NamedTuple):
    """Paths through a lattice, best first: path i takes arcs[first[i]:first[i + 1]]."""

    arcs: np.ndarray
    first: np.ndarray

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of a value of the arcs along each path, (paths,) float64."""
        return np.add.reduceat(values[self.arcs], self.first[:-1], dtype=np.float64)


def nbest_paths(lattice: Lattice, weights: Weights, count: int) -> Paths:
    """The best path of each of the `count` best word strings, or of as many as there are."""
    scores = arc_scores(lattice, weights)
    first, room = np.zeros(count + 1, np.int64), min(count * 64, 2**20)
    while room < 4 * MAX_TOKENS:
        arcs = np.empty(room, np.int32)
        found = int(_search(lattice, scores, arcs, first))
        if found == 0 or not len(scores):
            raise UtteranceError(NO_PATH)
        if found > 0:
            return Paths(arcs[: first[found]], first[: found + 1])
        room *= 8
    raise UtteranceError(f"its {count} best word strings are too long to list; ask for fewer")


@kernel
def _search(lattice: Lattice, scores: np.ndarray, arcs: np.ndarray, first: np.ndarray) -> int:
    """Returns the number of paths, or -1 if `arcs` is too small.

    A prefix of words owns a run of tokens, one for each node that it reaches. The best score ahead of each node is
    known, so the best prefix on the agenda leads straight to the next string, and its side branches join the agenda.
    """
    nodes, first_arc = len(lattice.time), first_arcs(lattice)
    behind, ahead = np.empty(nodes), np.empty(nodes)
    sweep_both_ways(lattice, scores, False, behind, ahead)
    if ahead[0] == -np.inf:
        return 0
    end = max(lattice.word.max(), 0) + 1 if len(scores) else 0  # stands for the end of the string
    tokens = [(0, 0.0, -1, -1)]  # node, score, the token before, and the arc from there
    agenda = [(0.0, 0, 1, NO_WORD)]  # cost, the tokens of a prefix, and the word that extends it
    arrival, came_from = np.full(nodes, -np.inf), np.empty((nodes, 2), np.int64)
    promise = np.full(end + 1, -np.inf)
    pending, followers = [0][:0], [0][:0]
    found = 0  # below, adding 0 widens an int32 to what the lists hold
    while agenda and found < len(first) - 1:
        _, low, high, word = heapq.heappop(agenda)
        while word != end:
            token, start = low, len(tokens)
            while token < high or pending:  # take `word`, and then silence, in the order of the nodes
                if token < high:
                    current, wanted = token, word
                    token += 1
                else:
                    node = heapq.heappop(pending)
                    current, wanted = len(tokens), NO_WORD
                    tokens.append((node, arrival[node], came_from[node, 0], came_from[node, 1]))
                    arrival[node] = -np.inf
                node, score, _, _ = tokens[current]
                for arc in range(first_arc[node], first_arc[node + 1]):
                    target, reached = lattice.target[arc] + 0, score + scores[arc]
                    if lattice.word[arc] == wanted and reached > arrival[target] and ahead[target] > -np.inf:
                        if arrival[target] == -np.inf:
                            heapq.heappush(pending, target)
                        arrival[target], came_from[target, 0], came_from[target, 1] = reached, current, arc
            low, high = (0 if word == NO_WORD else start), len(tokens)
            if high > MAX_TOKENS:
                return -1
            for token in range(low, high):
                node, score, _, _ = tokens[token]
                if node == nodes - 1:
                    promise[end] = score
                    followers.append(end)
                for arc in range(first_arc[node], first_arc[node + 1]):
                    follower, total = lattice.word[arc] + 0, score + scores[arc] + ahead[lattice.target[arc]]
                    if follower != NO_WORD and total > promise[follower]:
                        if promise[follower] == -np.inf:
                            followers.append(follower)
                        promise[follower] = total
            word = followers[0]
            for follower in followers:
                word = follower if promise[follower] > promise[word] else word
            while followers:
                follower = followers.pop()
                if follower != word:
                    heapq.heappush(agenda, (-promise[follower], low, high, follower))
                promise[follower] = -np.inf
        token, length = high - 1, first[found]  # the last node's token is the last of its run
        while token > 0:
            if length == len(arcs):
                return -1
            _, _, token, arcs[length] = tokens[token]
            length += 1
        for i in range((length - first[found]) // 2):
            arcs[first[found] + i], arcs[length - 1 - i] = arcs[length - 1 - i], arcs[first[found] + i]
        found += 1
        first[found] = length
    return found
