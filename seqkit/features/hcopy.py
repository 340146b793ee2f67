"""The values that HTK's HCopy writes, from its own configuration file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.features.matrices import add_deltas
from seqkit.features.options import CepstrumOptions, Options, options_of, paste
from seqkit.io.text import read_lines

_BASES = {"MFCC": "mfcc", "PLP": "plp", "FBANK": "fbank", "MELSPEC": "fbank"}
# HTK's defaults. Times are in units of 100 ns.
_DEFAULTS: dict[str, Any] = {
    "TARGETKIND": "",
    "TARGETRATE": 0.0,
    "WINDOWSIZE": 256000.0,
    "ZMEANSOURCE": False,
    "PREEMCOEF": 0.97,
    "USEHAMMING": True,
    "USEPOWER": False,
    "NUMCHANS": 20,
    "LOFREQ": -1.0,
    "HIFREQ": -1.0,
    "WARPFREQ": 1.0,
    "WARPLCUTOFF": 0.0,
    "WARPUCUTOFF": 0.0,
    "NUMCEPS": 12,
    "CEPLIFTER": 22,
    "LPCORDER": 12,
    "COMPRESSFACT": 0.33,
    "RAWENERGY": True,
    "ENORMALISE": True,
    "ESCALE": 0.1,
    "SILFLOOR": 50.0,
    "DELTAWINDOW": 2,
    "ACCWINDOW": 2,
    "THIRDWINDOW": 2,
}
# Other settings that change the values, which must be left at these.
_FIXED: dict[str, Any] = {
    "ADDDITHER": 0.0,
    "CEPSCALE": 1.0,
    **dict.fromkeys(("SIMPLEDIFFS", "DOUBLEFFT", "V1COMPAT", "USESILDET"), False),
    **dict.fromkeys(("MATTRANFN", "CMEANDIR", "VARSCALEDIR", "VARSCALEFN"), ""),
}
_SETTING = re.compile(r"(?:(\w+)\s*:\s*)?(\w+)\s*=\s*(\S.*)")


class Hcopy(NamedTuple):
    options: Options  # of the static columns
    qualifiers: frozenset[str]  # of TARGETKIND
    settings: Mapping[str, Any]

    def finish(self, frames: np.ndarray) -> np.ndarray:
        """From the features of `options` to HCopy's columns: normalised, and with their deltas."""
        has, settings = self.qualifiers, self.settings
        if isinstance(self.options, CepstrumOptions) and not has & {"0", "E"}:
            frames = frames[:, :-1]
        frames = frames.astype(np.float64)
        if "E" in has and settings["ENORMALISE"]:
            below = frames[:, -1].max() - frames[:, -1]
            frames[:, -1] = 1 - settings["ESCALE"] * below.clip(max=settings["SILFLOOR"] * np.log(10) / 10)
        if "Z" in has:
            others = frames[:, :-1] if "E" in has else frames
            others -= others.mean(axis=0)
        # Unlike Kaldi, HTK repeats the first and last frame anew for each order.
        blocks = [frames]
        for letter, window in (("D", "DELTAWINDOW"), ("A", "ACCWINDOW"), ("T", "THIRDWINDOW")):
            if letter in has:
                blocks.append(add_deltas(blocks[-1], 1, settings[window])[:, frames.shape[1] :])
        return np.hstack(blocks, dtype=np.float32)


def read_hcopy_config(path: str, kind: str, given: Mapping[str, Any] | None = None) -> Hcopy:
    """What the file asks for, which must be features of this `kind`. The options in `given` override it."""
    settings = _read_settings(path)
    base, *qualifiers = settings["TARGETKIND"].upper().split("_")
    if not base or not settings["TARGETRATE"]:
        raise InputError(f"{path} needs TARGETKIND and TARGETRATE")
    if _BASES.get(base) != kind:
        remedy = f"use `seqkit feats {_BASES[base]}`" if base in _BASES else f"seqkit computes {', '.join(_BASES)}"
        raise InputError(f"{path} asks for {base}; {remedy}")
    has = frozenset(qualifiers)
    if unknown := has - set("EDATZCK" if kind == "fbank" else "EDATZCK0"):
        raise InputError(f"{path}: seqkit does not compute {base} with _{min(unknown)}")
    if ("T" in has and "A" not in has) or ("A" in has and "D" not in has):
        raise InputError(f"{path}: in TARGETKIND, _A needs _D, and _T needs both")
    try:
        options: Any = options_of(kind, _options(settings, base, has) | dict(given or {}))
    except InputError as error:
        raise InputError(f"{path}: in seqkit's terms, {error}") from None
    if has >= {"0", "E"}:
        options = paste(replace(options, use_energy=False), replace(options, num_ceps=1))
    return Hcopy(options, has, settings)


def _read_settings(path: str) -> dict[str, Any]:
    """As in HTK, a setting for the module HParm outranks a general one, and unknown names are passed over."""
    known = _DEFAULTS | _FIXED
    found: dict[str, dict[str, Any]] = {"": {}, "HPARM": {}}
    for number, line in read_lines(path):
        if re.match(r'#\s*include\s*"', line):
            raise InputError(f"{path}:{number}: seqkit does not follow #include; copy that file's lines into this one")
        if not (line := line.partition("#")[0].strip()):
            continue
        if not (match := _SETTING.fullmatch(line)):
            raise InputError(f"{path}:{number}: expected NAME = VALUE, as in HCopy's configuration files")
        module, name, text = (match[1] or "").upper(), match[2].upper(), match[3].strip("\"'")
        if module in found and name in known:
            found[module][name] = value = _value(text, type(known[name]), f"{path}:{number}: {name}")
            if _FIXED.get(name, value) != value:
                raise InputError(f"{path}:{number}: seqkit does not compute features with {name} = {text}")
    return known | found[""] | found["HPARM"]


def _value(text: str, kind: type, where: str) -> Any:
    if kind is str:
        return text
    try:
        if kind is bool:
            return {"T": True, "TRUE": True, "F": False, "FALSE": False}[text.upper()]
        if abs(number := float(text)) < 1e9 and kind(number) == number:
            return kind(number)
    except (KeyError, ValueError):
        pass
    wanted = {bool: "T or F", int: "a whole number", float: "a number"}[kind]
    raise InputError(f"{where} is '{text}', but must be {wanted}")


def _options(settings: Mapping[str, Any], base: str, has: frozenset[str]) -> dict[str, Any]:
    options = {
        "htk_mode": True,
        "htk_compat": True,
        "frame_length": settings["WINDOWSIZE"] / 1e4,
        "frame_shift": settings["TARGETRATE"] / 1e4,
        "remove_dc_offset": settings["ZMEANSOURCE"],
        "preemphasis_coefficient": settings["PREEMCOEF"],
        "window_type": "hamming" if settings["USEHAMMING"] else "rectangular",
        "use_power": settings["USEPOWER"],
        "num_mel_bins": settings["NUMCHANS"],
        "low_freq": max(settings["LOFREQ"], 0.0),
        "high_freq": max(settings["HIFREQ"], 0.0),
        "vtln_warp": settings["WARPFREQ"],
        "vtln_low": settings["WARPLCUTOFF"],
        "vtln_high": settings["WARPUCUTOFF"],
        "use_energy": "E" in has,
        "raw_energy": settings["RAWENERGY"],
    }
    if _BASES[base] == "fbank":
        return options | {"use_log_fbank": base == "FBANK"}
    if base == "PLP":
        options |= {"lpc_order": settings["LPCORDER"], "compress_factor": settings["COMPRESSFACT"]}
    return options | {"num_ceps": settings["NUMCEPS"] + 1, "cepstral_lifter": settings["CEPLIFTER"]}
