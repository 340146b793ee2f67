"""The defaults that a command and its library function share, where their own module is too slow to load for `--help`.

Packages with an `options` module, such as `features` and `series`, keep theirs in it.
"""

# Features
DELTA_ORDER, DELTA_WINDOW = 2, 2
CONTEXT = 4  # frames spliced on each side

# Alignment. Beams are at Kaldi's acoustic scale of 0.1.
ALIGN_BEAM, RETRY_BEAM = 10.0, 40.0
SEGMENTS_RETRY_BEAM = 100.0  # a wrong hypothesis must be aligned too

# Decoding with our models, and with the output of a CTC model
LM_WEIGHT, CTC_LM_WEIGHT = 15.0, 0.75
BEAM, CTC_BEAM = 13.0, 15.0
MIN_ACTIVE, CTC_MIN_ACTIVE = 200, 5
MAX_ACTIVE = 4000
LATTICE_BEAM = 6.0
CTC_FRAME_SHIFT = 0.02  # seconds
KALDI_FRAME_SHIFT = 0.01  # seconds, for lattices that do not tell theirs

# Training acoustic models
MIN_GAUSSIAN_OCCUPANCY = 10.0  # frames
DISCRIMINATIVE_ITERS = 4
MMI_TAU, MPE_TAU = 200.0, 50.0  # frames of I-smoothing
MMI_BOOST = 0.1
RIVALS_ACOUSTIC_SCALE, RIVALS_BEAM, RIVALS_LATTICE_BEAM, RIVALS_MAX_ACTIVE = 0.05, 9.0, 7.0, 2000
NET_LEARNING_RATE = 0.01
TANDEM_DIM = 30
MAX_SYSTEMS = 3  # that vote in a combination

# Projections
SPLICE, DIM = 3, 40
HLDA_DIM, HLDA_ITERS = 39, 50
HLDA_SMOOTHING = 3000.0  # frames of the pooled covariance that are added to each class's own
KPCA_MAX_FRAMES = 200_000

# Kernels and classifiers
DEGREE, COEF0 = 2, 1.0
SVM_COST = 10.0
FOLDS = 5

# N-grams of words, and of letters with their phones
LM_ORDER = 3
LM_MEMORY = 2 << 30  # bytes
SAMPLE_MAX_WORDS = 1000  # in a drawn sentence
G2P_ORDER = 8

# Scoring
REPLICATIONS = 10_000
ROVER_ALPHA, ROVER_NULL_CONFIDENCE = 0.5, 0.7

# The vocoder and voices
VOCODER_FRAME_SHIFT = 5.0  # ms
VOCODER_ORDER = 39
VOCODER_MIN_F0, VOCODER_MAX_F0 = 50.0, 600.0  # Hz; the range holds men, women and children
TREES, MDL_FACTOR = 8, 0.5
VOICE_ITERS = 3
MGE_EPOCHS = 2
