"""The check that audio can be analysed in float32."""

import numpy as np

from seqkit.errors import UtteranceError


def check_audio(values: np.ndarray, limit: float = 2.0**40) -> None:
    """Raise `UtteranceError` unless all lie within `limit`. The default keeps sums of squared samples finite."""
    if not -limit < values.min() <= values.max() < limit:
        raise UtteranceError("the audio holds NaN, infinity or samples far beyond full scale")
