"""A Gaussian HMM of four states. Usage: hmmlearn_hmm.py fit|score|predict SERIES MODEL, or sample LENGTH MODEL"""

import pickle
import sys
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM

task, source, path = sys.argv[1], sys.argv[2], Path(sys.argv[3])
if task == "fit":
    model = GaussianHMM(4, n_iter=20, tol=-np.inf, random_state=0, implementation="scaling")
    path.write_bytes(pickle.dumps(model.fit(np.loadtxt(source, ndmin=2))))
else:
    model = pickle.loads(path.read_bytes())
    result = model.sample(int(source))[0] if task == "sample" else getattr(model, task)(np.loadtxt(source, ndmin=2))
    print(*np.ravel(result).tolist(), sep="\n")
