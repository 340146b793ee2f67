"""A voice, and its file, which holds all that is needed to speak."""

import dataclasses

import numpy as np

from seqkit.acoustic.tree import Questions, Tree, is_sound
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, read_model, write_model
from seqkit.synthesis.language import Language, is_speech, pack_language, shape_of, unpack_language
from seqkit.synthesis.parameters import BANDS, MAX_RATE, MAX_SHIFT, MIN_RATE
from seqkit.synthesis.streams import STATES, Stream
from seqkit.synthesis.trajectories import WINDOWS

KIND, VERSION = "voice", 1
ACOUSTIC = ("spectrum", "pitch", "aperiodicity")


@dataclasses.dataclass(frozen=True)
class Voice:
    """Each phone has five states from left to right. All streams' trees ask from the same questions."""

    language: Language
    rate: int  # Hz
    shift: int  # samples
    streams: dict[str, Stream]  # those of ACOUSTIC, and "duration"
    geometric: bool = False  # an ordinary HMM: a state stays with the probability 1 - 1 / its mean duration
    gain: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)  # (dim,) towards the global variance

    @property
    def frame_seconds(self) -> float:
        return self.shift / self.rate

    @property
    def order(self) -> int:
        """Of the mel-cepstrum."""
        return self.streams["spectrum"].table.shape[2] // WINDOWS - 1

    def is_speech(self, contexts: np.ndarray) -> np.ndarray:
        """(phones,) bool."""
        return is_speech(self.language, contexts[:, 0])


def write_voice(path: AnyPath, voice: Voice) -> None:
    language, arrays = pack_language(voice.language)
    parts = {"questions": voice.streams["spectrum"].tree.questions._asdict(), "gain": voice.gain}
    sizes = {}
    for name, (tree, sets, roots, table) in voice.streams.items():
        parts[name] = {"question": tree.question, "child": tree.child, "table": table}
        sizes[name] = {"sets": sets, "roots": roots, "leaves": len(table)}
    arrays = arrays | {f"{part}.{name}": array for part, named in parts.items() for name, array in named.items()}
    info = {"rate": voice.rate, "shift": voice.shift, "order": voice.order, "geometric": voice.geometric}
    write_model(path, KIND, VERSION, info | sizes | language, arrays)


def read_voice(path: AnyPath) -> Voice:
    """Open a voice, and check all that kernels will take on trust."""
    file = read_model(path, KIND, VERSION)
    language = unpack_language(file)
    with file.parsing():
        rate, shift, order = (int(file.info[name]) for name in ("rate", "shift", "order"))
        if not (MIN_RATE <= rate <= MAX_RATE and 1 <= shift <= MAX_SHIFT * rate and order > 0):
            raise ValueError("its sample rate, frame shift or order is out of range")
        feature = file.array("questions.feature", np.int32, None)
        questions = Questions(feature.copy(), file.array("questions.members", bool, len(feature), None).copy())
        dims, shape = {"spectrum": order + 1, "pitch": 1, "aperiodicity": BANDS, "duration": 0}, shape_of(language)
        streams = {name: _read_stream(file, name, dim, questions, shape) for name, dim in dims.items()}
        gain = {n: file.array(f"gain.{n}", np.float32, dims[n]) for n in ACOUSTIC if f"gain.{n}" in file.arrays}
        if not all(((values > 0) & (values < 100)).all() for values in gain.values()):
            raise ValueError("its global variance is out of range")
        return Voice(language, rate, shift, streams, bool(file.info["geometric"]), gain)


def _read_stream(file: ModelFile, name: str, dim: int, questions: Questions, shape: tuple[int, int]) -> Stream:
    sets, roots = int(file.info[name]["sets"]), int(file.info[name]["roots"])
    question = file.array(f"{name}.question", np.int32, None)
    tree = Tree(questions, question.copy(), file.array(f"{name}.child", np.int32, len(question)).copy())
    if sets < 1 or roots not in (STATES, STATES if dim else 1) or not is_sound(tree, sets * roots, *shape):
        raise ValueError(f"its {name} trees are broken")
    fields = 3 if name == "pitch" else 2
    table = file.array(f"{name}.table", np.float32, tree.leaves, fields, WINDOWS * dim or STATES // roots)
    means, log_variances, presence = table[:, 0], table[:, 1], table[:, 2:]
    bounded = np.abs(means).max() < 1000 and np.abs(log_variances).max() < 30 and (np.abs(presence - 0.5) < 0.5).all()
    if not bounded or (name == "duration" and means.min() <= 0):
        raise ValueError(f"its {name} Gaussians are out of range")
    return Stream(tree, sets, roots, table)
