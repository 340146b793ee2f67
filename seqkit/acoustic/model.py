"""The acoustic model, and its file."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from seqkit.acoustic import topology
from seqkit.acoustic.topology import STATES
from seqkit.acoustic.tree import Questions, Tree, is_sound, roots_of_leaves, stumps
from seqkit.frontend.chain import FrontEnd
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, read_model, within, write_model
from seqkit.markov.mixtures import Mixtures, single_gaussians

KIND, VERSION = "acoustic model", 1
FIRST_STAY = 0.75  # self-loop probability before any data has been seen


class Hmms(NamedTuple):
    """What a search needs to know of a model, apart from its likelihoods."""

    tree: Tree
    stay: np.ndarray  # (pdfs,) float64 log probability of the self-loop
    leave: np.ndarray  # (pdfs,) float64 log probability of moving on
    context: np.ndarray  # (phones,) int32: for each phone, one that the tree never tells from it as a neighbour


@dataclasses.dataclass(frozen=True)
class AcousticModel:
    """Three-state phone HMMs whose states are tied by a tree, with a mixture of Gaussians at each leaf."""

    front_end: FrontEnd
    phones: list[str]  # silence first
    noises: list[str]  # the phones that are not speech. They take no context, and adaptation ignores them
    tree: Tree
    mixtures: Mixtures
    self_loop: np.ndarray  # (pdfs,) float32 probability
    counts: np.ndarray  # (pdfs,) float32 training frames, from which the priors follow
    unadapted: Mixtures | None = None  # after speaker-adaptive training, the mixtures for a first pass without fMLLR

    @property
    def pdfs(self) -> int:
        return self.mixtures.pdfs

    @property
    def priors(self) -> np.ndarray:
        """(pdfs,) the share of the training frames that each had, never zero."""
        return (self.counts + 1) / (self.counts + 1).sum()

    @property
    def is_noise(self) -> np.ndarray:
        """(phones,) bool."""
        return np.array([phone in self.noises for phone in self.phones])

    @property
    def pdf_phones(self) -> np.ndarray:
        """(pdfs,) the phone that each belongs to."""
        return roots_of_leaves(self.tree) // STATES

    @property
    def noise_pdfs(self) -> np.ndarray:
        """(pdfs,) bool."""
        return self.is_noise[self.pdf_phones]

    def hmms(self) -> Hmms:
        loop, phones = self.self_loop.astype(np.float64), len(self.phones)
        context = np.arange(phones, dtype=np.int32) if self.pdfs > STATES * phones else np.zeros(phones, np.int32)
        return Hmms(self.tree, np.log(loop), np.log1p(-loop), context)


def flat_start(
    front_end: FrontEnd, phones: list[str], noises: list[str], mean: np.ndarray, variance: np.ndarray
) -> AcousticModel:
    """Monophones whose states all have the same Gaussian."""
    pdfs = STATES * len(phones)
    mixtures = single_gaussians(np.tile(mean, (pdfs, 1)), np.tile(variance, (pdfs, 1)))
    loop, counts = np.full(pdfs, FIRST_STAY, np.float32), np.zeros(pdfs, np.float32)
    return AcousticModel(front_end, phones, noises, stumps(pdfs), mixtures, loop, counts)


def write_acoustic_model(path: AnyPath, model: AcousticModel) -> None:
    write_model(path, KIND, VERSION, *store_acoustic_model(model))


def store_acoustic_model(model: AcousticModel) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The JSON and the arrays for a model file."""
    front_end, front_end_arrays = model.front_end.store()
    parts = {"front_end": front_end_arrays, "questions": model.tree.questions._asdict()}
    parts["tree"] = {"question": model.tree.question, "child": model.tree.child}
    parts["pdfs"] = {"self_loop": model.self_loop, "counts": model.counts}
    parts["mixtures"] = model.mixtures._asdict()
    parts["unadapted"] = model.unadapted._asdict() if model.unadapted else {}
    arrays = {f"{part}.{name}": array for part, named in parts.items() for name, array in named.items()}
    sizes = {"pdfs": model.pdfs, "gaussians": len(model.mixtures.weight), "dim": model.mixtures.dim}
    info = {"phones": model.phones, "noises": model.noises, "speaker_adapted": bool(model.unadapted)}
    return sizes | info | {"front_end": front_end}, arrays


def read_acoustic_model(path: AnyPath) -> AcousticModel:
    """Open a model. Of a hybrid one or a combination, which `read_systems` reads whole, this is the (first) GMM."""
    return restore_acoustic_model(read_model(path, KIND, VERSION))


def restore_acoustic_model(file: ModelFile) -> AcousticModel:
    """The inverse of `store_acoustic_model`. It checks all that kernels will take on trust."""
    with file.parsing():
        phones, noises = [str(phone) for phone in file.info["phones"]], [str(phone) for phone in file.info["noises"]]
        front_end = FrontEnd.restore(file.info["front_end"], within("front_end", file.arrays))
        tree = _read_tree(file, len(phones))
        mixtures = _read_mixtures(file, "mixtures", tree.leaves, front_end.dim)
        adapted = file.info["speaker_adapted"]
        unadapted = _read_mixtures(file, "unadapted", tree.leaves, front_end.dim) if adapted else None
    loop, counts = (file.array(f"pdfs.{name}", np.float32, tree.leaves).copy() for name in ("self_loop", "counts"))
    if not ((loop > 0) & (loop < 1) & (counts >= 0)).all():
        raise file.damaged("a transition probability or a count is out of range")
    return AcousticModel(front_end, phones, noises, tree, mixtures, loop, counts, unadapted)


def _read_tree(file: ModelFile, phones: int) -> Tree:
    feature, question = file.array("questions.feature", np.int32, None), file.array("tree.question", np.int32, None)
    questions = Questions(feature.copy(), file.array("questions.members", bool, len(feature), None).copy())
    tree = Tree(questions, question.copy(), file.array("tree.child", np.int32, len(question)).copy())
    sound = phones and is_sound(tree, STATES * phones, topology.FEATURES, max(phones, topology.PLACES))
    if not sound or (tree.question[:STATES] >= 0).any():  # silence takes no context
        raise file.damaged("its tree is broken")
    return tree


def _read_mixtures(file: ModelFile, part: str, pdfs: int, dim: int) -> Mixtures:
    first = file.array(f"{part}.first", np.int32, pdfs + 1)
    weight = file.array(f"{part}.weight", np.float32, int(first[-1]))
    mean, variance = (file.array(f"{part}.{name}", np.float32, len(weight), dim) for name in ("mean", "variance"))
    positive = (weight > 0).all() and (variance > 0).all() and (first[1:] > first[:-1]).all()
    if first[0] != 0 or not positive or not all(np.isfinite(array).all() for array in (weight, mean, variance)):
        raise file.damaged("its Gaussians are out of range")
    return Mixtures(first.copy(), weight.copy(), mean.copy(), variance.copy())
