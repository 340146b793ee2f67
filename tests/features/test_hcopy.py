import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.features.hcopy import read_hcopy_config
from seqkit.features.streams import compute_features
from seqkit.io.htk import read_htk
from seqkit.io.tables import read_matrices


@pytest.mark.parametrize(
    ("kind", "config", "audio", "expected"),
    [
        *(("mfcc", f"hcopy{n}", "test.wav", f"test.wav.fea_htk.{n}") for n in range(1, 7)),
        *(("fbank", f"fbank{n}", "test.wav", f"test.wav.fbank_htk.{n}") for n in range(1, 5)),
        ("plp", "plp1", "test.wav", "test.wav.plp_htk.1"),
        ("mfcc", "sample1", "sample1.wav", "sample1.mfc"),
    ],
)
def test_every_column_matches_hcopys_file(seqkit, shared, tmp_path, kind, config, audio, expected):
    folder = shared / "reference/formats/htk"
    seqkit("feats", kind, "--htk-config", folder / f"{config}.conf", folder / audio, tmp_path / "out.ark")
    ((_, ours),) = read_matrices(tmp_path / "out.ark")
    np.testing.assert_allclose(ours, np.asarray(read_htk(folder / expected)), rtol=0, atol=2e-3)


@pytest.fixture
def hcopy(tmp_path):
    audio = np.random.default_rng(0).normal(size=8000) * np.geomspace(3, 9000, 8000)

    def run(target, more="", kind="mfcc"):
        (tmp_path / "conf").write_text(f"TARGETKIND = {target}\nTARGETRATE = 1e5\n{more}")
        config = read_hcopy_config(str(tmp_path / "conf"), kind, {"sample_frequency": 16000})
        return config.finish(compute_features(audio, config.options))

    return run


def test_qualifiers_choose_and_normalise_columns(hcopy):
    both = hcopy("MFCC_0_E", "ENORMALISE = F")
    assert np.array_equal(hcopy("MFCC"), both[:, :12])
    assert np.array_equal(hcopy("MFCC_0"), both[:, :13])
    centred = hcopy("MFCC_E_0_Z")
    np.testing.assert_allclose(centred[:, :13], both[:, :13] - both[:, :13].mean(axis=0), atol=1e-4)
    assert (centred[:, 13].min(), centred[:, 13].max()) == pytest.approx((1 - 0.1 * np.log(1e5), 1))
    np.testing.assert_allclose(np.diff(centred[-9:, 13]), 0.1 * np.diff(both[-9:, 13]), atol=1e-5)
    np.testing.assert_allclose(np.log(hcopy("MELSPEC", kind="fbank")), hcopy("FBANK", kind="fbank"), atol=1e-5)


def test_spellings_that_htk_accepts(hcopy):
    typed = '# mine\r\nhparm: numceps=7 # few\r\nNUMCEPS = 9\r\nHNET:NUMCEPS = 3\r\nTRACE = 1\r\nTARGETKIND = "mfcc_d"'
    assert np.array_equal(hcopy("PLP", typed), hcopy("MFCC_D", "NUMCEPS = 7"))


@pytest.mark.parametrize(
    ("target", "more", "message"),
    [
        ("PLP_0", "", "seqkit feats plp"),
        ("LPC", "", "asks for LPC"),
        ("MFCC_E_D_N", "", "with _N"),
        ("MFCC_A", "", "needs _D"),
        ("MFCC", "ADDDITHER = 1", "conf:3: .*ADDDITHER"),
        ("MFCC", "PREEMCOEF = 0,97", "conf:3: PREEMCOEF .* a number"),
        ("MFCC", "NUMCHANS = nan", "a whole number"),
        ("MFCC", "NUMCHANS = 1", "--num-mel-bins"),
        ("MFCC", "--num-ceps=13", "NAME = VALUE"),
        ("MFCC", '#include "other"', "#include"),
    ],
)
def test_what_would_give_other_values_is_refused(hcopy, target, more, message):
    with pytest.raises(InputError, match=message):
        hcopy(target, more)
