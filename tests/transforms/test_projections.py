import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from seqkit.errors import InputError
from seqkit.similarity.vectors import Kernel
from seqkit.transforms.hlda import ClassCovariances, hlda
from seqkit.transforms.kernel_pca import KernelOptions, kernel_pca, sample_frames
from seqkit.transforms.lda import ClassStatistics, lda
from seqkit.transforms.pca import pca


def affine(frames, matrix):
    return frames.astype(float) @ matrix[:, :-1].T + matrix[:, -1]


def assert_equal_but_for_signs(found, expected, tolerance):
    signs = np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose(found * signs, expected, atol=tolerance * abs(expected).max())


def overlap(a, b):
    """The cosine of the widest angle between the spaces that two sets of rows span."""
    return np.linalg.svd(np.linalg.qr(a.T)[0].T @ np.linalg.qr(b.T)[0])[1].min()


def clouds(seed, classes=6, dim=7, each=300):
    """Classes with their own means and full covariances."""
    rng = np.random.default_rng(seed)
    frames = [rng.normal(size=(each, dim)) @ rng.normal(size=(dim, dim)) + rng.normal(size=dim) for _ in range(classes)]
    return np.concatenate(frames).astype(np.float32), np.repeat(np.arange(classes), each)


def gathered(kind, frames, classes):
    stats = kind.empty(classes.max() + 3, frames.shape[1])  # two classes stay unseen
    for part in np.array_split(np.random.default_rng(0).permutation(len(frames)), 3):
        stats.add(frames[part], classes[part])
    return stats


@pytest.mark.parametrize("whiten", [False, True])
def test_pca_equals_scikit_learns_far_from_the_origin(whiten):
    frames = clouds(0)[0] + 100
    expected = PCA(4, whiten=whiten).fit_transform(frames.astype(float))
    blocks = [frames[:0], *np.array_split(frames, 5)]
    assert_equal_but_for_signs(affine(frames, pca(blocks, 4, normalize_variance=whiten)), expected, 1e-3)


def test_lda_spans_scikit_learns_subspace_with_unit_variance_within_classes():
    frames, classes = (part[:-100] for part in clouds(1))
    matrix = lda(gathered(ClassStatistics, frames, classes), 3)
    assert overlap(matrix, LinearDiscriminantAnalysis(solver="eigen").fit(frames, classes).scalings_.T[:3]) > 0.99999
    residuals = np.concatenate([frames[classes == c] - frames[classes == c].mean(axis=0) for c in range(6)])
    np.testing.assert_allclose(np.cov(matrix @ residuals.T, bias=True), np.eye(3), atol=1e-4)


@given(seed=st.integers(0, 1000), dim=st.integers(1, 7), smoothing=st.sampled_from([0, 100]))
def test_hldas_objective_never_falls(seed, dim, smoothing):
    objective = hlda(gathered(ClassCovariances, *clouds(seed)), dim, smoothing=smoothing, num_iters=10).objective
    assert np.diff(objective).min() > -1e-9
    assert objective[-1] > objective[0]


def test_hldas_objective_is_the_likelihood_of_its_matrix():
    frames, classes = clouds(2)
    matrix, objective = hlda(gathered(ClassCovariances, frames, classes), 3, smoothing=0, num_iters=200)
    projected = affine(frames, matrix)
    # The dropped dimensions are best uncorrelated with those kept, and then gain nothing over one full Gaussian.
    own = np.mean([np.log(projected[classes == c].var(axis=0)).sum() for c in range(6)])
    assert objective[-1] == pytest.approx((np.linalg.slogdet(np.cov(projected.T, bias=True))[1] - own) / 2, abs=1e-4)
    np.testing.assert_allclose(projected.mean(axis=0), 0, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_hlda_finds_the_subspace_of_variances_that_lda_misses(seed):
    rng = np.random.default_rng(seed)
    classes, mixing = np.repeat(np.arange(4), 3000), rng.normal(size=(8, 8))
    sources = rng.normal(size=(len(classes), 8))
    sources[:, :2] *= np.array([[0.3, 0.3], [0.3, 3], [3, 0.3], [3, 3]])[classes]
    frames, truth = (sources @ mixing.T).astype(np.float32), np.eye(2, 8) / sources.std(axis=0)

    def found(rows):  # in the whitened space of the sources
        return overlap(rows @ mixing * sources.std(axis=0), truth)

    assert found(hlda(gathered(ClassCovariances, frames, classes), 2).matrix[:, :-1]) > 0.99
    assert found(lda(gathered(ClassStatistics, frames, classes), 2)) < 0.8


def test_hlda_is_blind_to_repeated_and_constant_columns():
    frames, classes = clouds(3)
    wide = np.column_stack([frames, frames[:, 0], np.full(len(frames), 7.3, np.float32)])
    plain, padded = (affine(x, hlda(gathered(ClassCovariances, x, classes), 3).matrix) for x in (frames, wide))
    assert_equal_but_for_signs(padded, plain, 1e-3)
    with pytest.raises(InputError, match="only 7 directions"):
        hlda(gathered(ClassCovariances, wide, classes), 8)


def test_hlda_refuses_statistics_that_would_fill_the_memory():
    with pytest.raises(InputError, match="lower --splice"):
        ClassCovariances.empty(5000, 1313)


KERNELS = [Kernel("poly", 0.1, 2, 1.0), Kernel("poly", 0.05, 3, 0.0), Kernel("rbf", 0.02)]


def reference(kernel, dim):
    return KernelPCA(dim, kernel=kernel.kind, gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.coef0)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("standardise", [False, True])
def test_exact_kernel_pca_equals_scikit_learns_on_new_frames(kernel, standardise):
    frames, new = (clouds(4, each=60)[0][start::2] for start in (0, 1))
    mean, deviation = (frames.mean(axis=0), frames.std(axis=0)) if standardise else (0, 1)
    fitted = reference(kernel, 5).fit((frames.astype(float) - mean) / deviation)
    mapping, matrix = kernel_pca(np.array_split(frames, 4), 5, KernelOptions(kernel, standardise=standardise))
    assert_equal_but_for_signs(mapping.project(new, matrix), fitted.transform((new - mean) / deviation), 1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_fifth_of_the_frames_as_landmarks_come_close_to_the_exact_components(kernel):
    frames = clouds(5, dim=4, each=100)[0]
    mapping, matrix = kernel_pca([frames], 3, KernelOptions(kernel, landmarks=120, standardise=False))
    assert len(mapping.landmarks) == 120
    assert_equal_but_for_signs(mapping.project(frames, matrix), reference(kernel, 3).fit_transform(frames), 0.02)


def test_frames_are_sampled_evenly_from_a_stream():
    blocks = np.array_split(np.arange(100_000.0)[:, None], 333)
    sample = sample_frames(iter(blocks), 4000, np.random.default_rng(0))[:, 0]
    assert len(set(sample)) == 4000
    for part in (sample, sample[:1000]):  # the landmarks are the first of them
        assert np.histogram(part, 4, (0, 100_000))[0] / len(part) == pytest.approx([0.25] * 4, abs=0.04)


@pytest.mark.parametrize("fit", [pca, kernel_pca])
def test_frames_that_do_not_vary_are_refused(fit):
    for frames, message in ((np.ones((1, 3), np.float32), "two frames"), (np.ones((50, 3), np.float32), "lower it")):
        with pytest.raises(InputError, match=message):
            fit([frames], 2)
