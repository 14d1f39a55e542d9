"""Times the ALS of the `implicit` library on one thread, and prints a JSON object. Reading is not timed.

    training.py TRAIN [TEST]    (distinct pairs; columns: user, item; no header)

The time covers the fit and each item's 100 nearest items. With TEST, `recall` is Recall@20 over its users.
"""

import json
import os
import sys
import time

# Either would keep OpenBLAS from choosing its best code for this processor.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy
import pandas
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

# On Gowalla, these reach a much higher recall than the library's defaults.
SETTINGS = {"factors": 128, "alpha": 20, "regularization": 30}
NEIGHBOR_COUNT = 100
CUTOFF = 20


def read_matrices(paths):
    """Returns a users-by-items matrix for each path. All have the same rows and columns."""
    tables = [pandas.read_csv(path, names=["user", "item"], dtype=str) for path in paths]
    users, items = (pandas.Index(pandas.concat(table[name] for table in tables).unique()) for name in ("user", "item"))
    return [
        csr_matrix(
            (numpy.ones(len(table), numpy.float32), (users.get_indexer(table.user), items.get_indexer(table.item))),
            shape=(len(users), len(items)),
        )
        for table in tables
    ]


def compute_recall(model, training, test):
    target_counts = test.getnnz(axis=1)
    users = numpy.flatnonzero(target_counts)
    lists, _ = model.recommend(users, training[users], N=CUTOFF)
    hit_counts = test[users[:, None], lists].getnnz(axis=1)
    return float((hit_counts / target_counts[users]).mean())


training, *tests = read_matrices(sys.argv[1:])
start_seconds, start_cpu_seconds = time.perf_counter(), os.times().user
model = AlternatingLeastSquares(**SETTINGS, num_threads=1, random_state=0)
model.fit(training, show_progress=False)
# An item's nearest item is itself.
model.similar_items(numpy.arange(training.shape[1]), N=NEIGHBOR_COUNT + 1)
result = {"seconds": time.perf_counter() - start_seconds, "cpuSeconds": os.times().user - start_cpu_seconds}
if tests:
    result["recall"] = compute_recall(model, training, tests[0])
print(json.dumps(result))
