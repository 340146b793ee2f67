import json
import struct
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from seqkit.errors import InputError
from seqkit.io.audio import Wave, write_wav
from seqkit.io.htk import decode_htk, encode_htk, htk_header, read_htk, write_htk
from seqkit.io.tables import load_matrix, open_lookup, read_matrices, read_table, write_table

MATRIX = np.random.default_rng(0).normal(size=(7, 6)).astype(np.float32)
MATRICES = arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-1e6, 1e6, width=32))


@pytest.mark.parametrize(
    ("name", "kind", "shape", "corners"),
    [
        ("test.wav.fea_htk.1", "MFCC_D_A_0", (142, 39), (3.0455, 131.4461, -0.0025)),
        ("test.wav.fea_htk.2", "MFCC_E_D_A", (142, 39), (3.0455, 22.0708, 0.0052)),
        ("test.wav.fea_htk.3", "MFCC_E_D_A", (142, 39), (2.2616, 22.0708, 0.0052)),
        ("test.wav.fea_htk.4", "MFCC_E_D_A", (142, 39), (-25.2449, 22.0708, 0.0052)),
        ("test.wav.fea_htk.5", "MFCC_E_D_A", (142, 39), (-26.6071, 22.0708, 0.0052)),
        ("test.wav.fea_htk.6", "MFCC_D_A_0", (142, 39), (-23.6670, 124.5603, 0.0132)),
        ("test.wav.plp_htk.1", "PLP_D_A_0", (142, 39), (-0.8634, 5.7566, 0.0003)),
        ("test.wav.fbank_htk.1", "FBANK", (142, 23), (20.6126, 18.3594, 10.3317)),
        ("test.wav.fbank_htk.2", "FBANK", (142, 23), (19.5467, 18.6230, 10.3132)),
        ("test.wav.fbank_htk.3", "FBANK", (142, 23), (19.6568, 19.5523, 9.3253)),
        ("test.wav.fbank_htk.4", "FBANK", (142, 23), (19.4885, 17.6061, 10.6436)),
        ("sample1.mfc", "MFCC_D_C_K_0", (980, 26), (-11.9511, 56.7152, -0.0747)),
    ],
)
def test_reads_and_rewrites_hcopy_files(shared, seqkit, name, kind, shape, corners):
    path = shared / "reference/formats/htk" / name
    matrix, figures = read_htk(path), json.loads(seqkit("info", "--json", path).out)
    assert (matrix.shape, figures["htk_kind"], figures["frame_shift_ms"]) == (shape, kind, 10)
    np.testing.assert_allclose(matrix[[0, 0, -1], [0, 12, -1]], corners, atol=6e-5)
    np.testing.assert_array_equal(load_matrix(path), matrix)
    written, original = encode_htk(matrix, kind, 0.01), path.read_bytes()
    same = slice(12 + 8 * 26, -2) if "_C" in kind else slice(None)  # the scales may differ in their last bit
    assert (written[:12], written[same]) == (original[:12], original[same])


@given(MATRICES, st.sampled_from(["USER", "USER_K", "MFCC_C", "fbank_k_c"]))
def test_round_trip(matrix, kind):
    data = encode_htk(matrix, kind, 0.005)
    step = np.ptp(matrix, axis=0) / 65534 + 1e-6 * np.abs(matrix).max(axis=0) + 1e-30
    assert (np.abs(decode_htk(data) - matrix) <= step * ("_C" in kind.upper())).all()
    if "_K" in kind.upper():
        total = 0
        for (word,) in struct.iter_unpack(">H", data[12:-2]):
            total = (total * 65536 + word) % 36897
        assert data[-2:] == struct.pack(">H", total)


@given(st.integers(0, 133), st.integers(1, 255), st.booleans())
def test_damage_is_refused(at, flip, cut):
    data = bytearray(encode_htk(MATRIX, "USER_C_K", 0.01))
    data[12 + at] ^= flip
    with pytest.raises(InputError):
        decode_htk(bytes(data[:at] if cut else data))


def test_natural_byte_order_and_integer_coefficients(tmp_path):
    (tmp_path / "a").write_bytes(struct.pack("<IIhH", 7, 100000, 24, 9) + MATRIX.tobytes())
    np.testing.assert_array_equal(load_matrix(tmp_path / "a"), MATRIX)
    assert decode_htk(struct.pack(">IIhHhh", 1, 100000, 4, 5, 32767, 0)).tolist() == [[1, 0]]
    with pytest.raises(InputError, match="WAVEFORM"):
        decode_htk(struct.pack(">IIhHh", 1, 625, 2, 0, 5))


@given(st.text("ab1", min_size=1, max_size=12), st.lists(st.integers(0, 300), max_size=3), st.sampled_from("if"))
def test_no_archive_is_taken_for_htk(tmp_path_factory, key, values, dtype):
    path = tmp_path_factory.getbasetemp() / "any.ark"
    with write_table(path) as out:
        out[key] = np.array(values, dtype)
    assert htk_header(path.read_bytes()) is None


def test_a_folder_out_and_back(seqkit, tmp_path):
    np.savez(tmp_path / "in.npz", a=MATRIX, **{"é.1": 2 * MATRIX})
    folder = tmp_path / "htk files"
    flags = "--htk-kind=MFCC_D", "--htk-period=5", "--compress", "--htk-checksum"
    seqkit("table", "copy", *flags, tmp_path / "in.npz", folder)
    assert sorted(path.name for path in folder.iterdir()) == ["a.mfc", "é.1.mfc"]
    assert struct.unpack(">IIhH", (folder / "a.mfc").read_bytes()[:12]) == (11, 50000, 12, 0o12406)
    np.testing.assert_allclose(dict(read_table(folder))["é.1"], 2 * MATRIX, atol=1e-4)

    seqkit("table", "copy", "--htk-kind=USER", folder, tmp_path / "again")
    assert htk_header((tmp_path / "again/a.htk").read_bytes()).period == 50000

    write_wav(folder / "a.wav", Wave(np.zeros(9), 8000))
    assert [key for key, _ in read_matrices(folder)] == ["a", "é.1"]
    assert [type(item) for _, item in read_table(folder)] == [Wave]


def test_a_file_as_a_table_and_as_an_scp_value(tmp_path):
    write_htk(tmp_path / "x.feat", MATRIX)
    (tmp_path / "a.scp").write_text(f"whole x.feat\npart x.feat[1:2]\npiped cat '{tmp_path}/x.feat' |\n")
    write_htk(tmp_path / "mfc/y.mfc", -MATRIX)
    (tmp_path / "htk.scp").write_text("mfc/y.mfc\n")
    found = dict(read_matrices(tmp_path / "a.scp")) | dict(open_lookup(tmp_path / "x.feat"))
    np.testing.assert_array_equal(open_lookup(tmp_path / "htk.scp")["y"], -MATRIX)
    for key, expected in {"whole": MATRIX, "part": MATRIX[1:3], "piped": MATRIX, "x": MATRIX}.items():
        assert type(found[key]) is np.ndarray
        np.testing.assert_array_equal(found[key], expected)


@pytest.mark.parametrize(
    ("key", "kind", "columns", "message"),
    [("../b", "USER", 6, "slash"), ("b", "MFCC_X", 6, "no HTK kind"), ("b", "MFCC_D_A", 5, "3 equal blocks")],
)
def test_a_failed_copy_leaves_the_folder_as_it_was(seqkit, tmp_path, key, kind, columns, message):
    with write_table(tmp_path / "in.ark") as out:
        out["a"], out[key] = MATRIX, MATRIX[:, :columns]
    write_htk(earlier := tmp_path / "out/a.htk", MATRIX[:1])
    assert message in seqkit("table", "copy", "--htk-kind", kind, tmp_path / "in.ark", earlier.parent, status=1).err
    assert list(earlier.parent.iterdir()) == [earlier]
    assert len(read_htk(earlier)) == 1


def test_kaldi_reads_ours(kaldi, tmp_path):
    write_htk(tmp_path / "a.htk", MATRIX)
    (tmp_path / "a.scp").write_text("a a.htk\n")
    subprocess.run(["copy-feats", "--htk-in", "scp:a.scp", "ark:a.ark"], env=kaldi, cwd=tmp_path, check=True)
    np.testing.assert_array_equal(dict(read_matrices(tmp_path / "a.ark"))["a"], MATRIX)
