"""Training a network on the alignment of an acoustic model."""

import logging
from functools import partial
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.acoustic.hybrid import GMM_WEIGHT, Hybrid
from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.systems import System, write_systems
from seqkit.acoustic.topology import STATES
from seqkit.acoustic.tree import roots_of_leaves
from seqkit.corpus.lexicon import Lexicon
from seqkit.frontend.chain import FrontEnd
from seqkit.io.files import AnyPath
from seqkit.native.threads import ordered_map
from seqkit.nets.design import Design
from seqkit.nets.examples import Examples
from seqkit.nets.net import Net, require_torch
from seqkit.nets.tandem import STREAMS, correlated
from seqkit.pipelines.schedule import Options, Stage, open_stage
from seqkit.pipelines.workspace import Checkpoint
from seqkit.transforms.pca import centring, mean_and_covariance, whitening

log = logging.getLogger(__name__)

_FIVE_HOURS = 1_900_000  # frames


class NetOptions(NamedTuple):
    """Sizes that are None follow from the amount of data."""

    kind: str = "plain"  # or "lcrc"
    adapt: bool = True  # read fMLLR features, if the model has them
    width: int | None = None
    blocks: int | None = None
    epochs: int | None = None
    learning_rate: float = defaults.NET_LEARNING_RATE


def train_net(
    data: AnyPath,
    lexicon: Lexicon,
    previous: AcousticModel,
    output: AnyPath | None = None,
    options: Options = Options(),
    net: NetOptions = NetOptions(),
    *,
    device: str = "auto",
    precision: str = "auto",
) -> System:
    """A classifier of the tied states of `previous`, with that model. An interrupted run goes on at its last epoch."""
    require_torch()
    from seqkit.nets import training

    hardware, adapted = training.hardware(device, precision), net.adapt and previous.unadapted is not None
    with open_stage(data, lexicon, previous, output, options, ("net", net)) as stage:
        passes, saved = stage.passes, _aligned(stage, previous)
        if adapted:
            passes.use(previous.front_end, saved.transforms)
        else:
            passes.use(FrontEnd(previous.front_end.source, deltas=0))  # the raw features, less each speaker's mean
        examples = Examples(*passes.labelled_frames(previous), roots_of_leaves(previous.tree).astype(np.int32))
        design, epochs = _sized(net, examples, STATES * len(previous.phones))
        start = saved.progress or training.untrained(design, examples, options.seed)
        size = sum(weight.size for weight in start.net.weights.values())
        log.info("%d weights, on %s in %s", size, hardware.device, str(hardware.dtype).removeprefix("torch."))
        trained = start.net
        for progress in training.train(start, examples, epochs, net.learning_rate, options.seed, hardware):
            log.info("epoch %d of %d: cross-entropy %.3f a frame", progress.epoch, epochs, progress.loss)
            trained = progress.net
            if stage.space.due:
                stage.space.save(saved._replace(iteration=progress.epoch, progress=progress))
        decorrelations = {} if adapted else _decorrelations(trained, examples)
        # A network that does without fMLLR should not have to wait for it, for the Gaussians' sake.
        gmm_weight = GMM_WEIGHT if adapted or previous.unadapted is None else 0.0
        system = System(previous, Hybrid(trained, examples.log_priors(), adapted, gmm_weight, decorrelations))
        if output is not None:
            write_systems(output, [system])
        log.info("trained a network on %d utterances, %d skipped", stage.tally.done, stage.tally.skipped)
        return system


def _aligned(stage: Stage, model: AcousticModel) -> Checkpoint:
    """Give the stage's passes an alignment: that of an earlier run, whose checkpoint is returned, or a new one."""
    passes = stage.passes
    if saved := stage.space.resume(stage.inputs):
        log.info("going on after epoch %d of an earlier run", saved.iteration)
        passes.folders = passes.folders._replace(labels=stage.space.folder / saved.labels)
        passes.loglike = saved.loglike
    else:
        transforms = passes.align_from_scratch(model, stage.options.beams)
        saved = Checkpoint(stage.inputs, 0, model, transforms, passes.folders.labels.name, passes.loglike)
    passes.count(stage.tally)
    stage.tally.check()
    return saved


def _sized(options: NetOptions, examples: Examples, coarse_classes: int) -> tuple[Design, int]:
    """The design and the epochs: five hours take minutes on two cores, and the cost grows a little faster than data."""
    amount = sum(map(len, examples.labels)) / _FIVE_HOURS
    width, blocks, epochs = (160, 5, 10) if options.adapt else (128, 4, 6)  # one for tandem features can be smaller
    width = options.width or 32 * int(np.clip(round(width / 32 * amount**0.25), 2, 12))
    blocks = options.blocks or (2 if options.kind == "lcrc" else blocks)
    epochs = options.epochs or int(np.clip(round(epochs * amount**-0.25), 6, 20))
    dim = examples.frames[0].shape[1]
    return Design(options.kind, dim, width, blocks, len(examples.coarse), coarse_classes), epochs


def _decorrelations(net: Net, examples: Examples) -> dict[str, np.ndarray]:
    """For each stream, [A b] for every direction in which it varies: by falling variance, which it makes one."""
    sample, found = list(examples.sample(50_000)), {}
    for stream in STREAMS:
        mean, covariance = mean_and_covariance(ordered_map(partial(correlated, net, stream), sample))
        found[stream] = centring(whitening(covariance, 1e-6), mean)
    return found
