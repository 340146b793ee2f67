"""How right a hypothesised phone is, judged by its overlap in time with the phones of the reference."""

from typing import NamedTuple

import numpy as np

from seqkit.native import kernel


class TimedPhones(NamedTuple):
    phone: np.ndarray
    start: np.ndarray  # frames
    stop: np.ndarray


def compare(found: TimedPhones, reference: TimedPhones, is_noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each phone of `found`, its frames in error and its accuracy. `reference` covers every frame, in order.

    The accuracy is that of Povey and Woodland (2002). A phone that covers the share e of one in the reference scores
    2 e - 1 if they are the same and e - 1 if not, and takes its best score: 1 if right, 0 if substituted and -1 if
    inserted. Silence and noise are neither right nor wrong, but speech in their place is an insertion.
    """
    found, reference = (TimedPhones(*(np.array(field, np.int32) for field in side)) for side in (found, reference))
    covering = np.repeat(np.arange(len(reference.phone)), reference.stop - reference.start)
    errors, accuracy = np.zeros((2, len(found.phone)), np.float32)
    _compare(found, reference, covering[found.start], is_noise, errors, accuracy)
    return errors, accuracy


@kernel
def _compare(
    found: TimedPhones,
    reference: TimedPhones,
    first_overlap: np.ndarray,
    is_noise: np.ndarray,
    errors: np.ndarray,
    accuracy: np.ndarray,
) -> None:
    for i in range(len(found.phone)):
        if is_noise[found.phone[i]]:
            continue
        best, j = -1.0, first_overlap[i]
        while j < len(reference.phone) and reference.start[j] < found.stop[i]:
            overlap = min(found.stop[i], reference.stop[j]) - max(found.start[i], reference.start[j])
            same = found.phone[i] == reference.phone[j]
            errors[i] += 0 if same else overlap
            if not is_noise[reference.phone[j]]:
                best = max(best, (1 + same) * overlap / (reference.stop[j] - reference.start[j]) - 1)
            j += 1
        accuracy[i] = best
