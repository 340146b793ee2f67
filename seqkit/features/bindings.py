"""The one place that imports pyworld and pysptk. They are slow to load, so only what uses them should ask."""

import importlib
import threading
import warnings
from typing import Any

from seqkit.errors import InputError

_IMPORTING = threading.Lock()  # warning filters belong to the whole process


def binding(name: str) -> Any:
    with _IMPORTING, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # both import pkg_resources, which announces its retirement
        try:
            return importlib.import_module(name)
        except ImportError as error:
            raise InputError(f"{name} cannot be loaded ({error}); run `pip install {name} 'setuptools<82'`") from None
