"""An SVM with posteriors. Usage: sklearn_svm.py one-against-all|one-against-one|predict CSV MODEL"""

import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

task, data, path = sys.argv[1], np.loadtxt(sys.argv[2], delimiter=",", skiprows=1), Path(sys.argv[3])
if task == "predict":
    print(*pickle.loads(path.read_bytes()).predict(data[:, 1:]), sep="\n")
else:
    machine = SVC(C=10, gamma="auto")
    machines = OneVsRestClassifier(machine) if task == "one-against-all" else machine
    path.write_bytes(pickle.dumps(CalibratedClassifierCV(machines, cv=5, ensemble=False).fit(data[:, 1:], data[:, 0])))
