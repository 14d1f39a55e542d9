"""Times each peer that can find every item's best 100 neighbours, and prints a JSON list. Reading is not timed.

    kernel.py FILE MEASURE THREADS    (distinct pairs; columns: user, item and perhaps rating; no header)

A peer's checksum is the sum of the scores that it keeps.
"""

import importlib.util
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

# Either would keep OpenBLAS from choosing its best code for this processor.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import numba
import numpy
import pandas
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

KEPT = 100
ROWS_AT_A_TIME = 1024
MOST_DENSE_CELLS = 2 * 10**8

path, measure, threads = sys.argv[1], sys.argv[2], int(sys.argv[3])


@numba.njit(nogil=True)
def sum_of_best(starts, others, scores, first):
    total = 0.0
    for row in range(starts.size - 1):
        begin, end = starts[row], starts[row + 1]
        best = scores[begin:end][others[begin:end] != first + row]
        if best.size > KEPT:
            best = numpy.partition(best, best.size - KEPT)[-KEPT:]
        for score in best:
            total += score
    return total


def checksum(rows, first=0):
    return sum_of_best(rows.indptr, rows.indices, rows.data, first)


def normalised(matrix):
    lengths = numpy.sqrt(numpy.add.reduceat(matrix.data**2, matrix.indptr[:-1]))
    matrix.data /= numpy.repeat(lengths, numpy.diff(matrix.indptr))
    return matrix


def scipy_peer(matrix):
    by_item = normalised(matrix)
    by_user = by_item.T.tocsr()
    firsts = range(0, by_item.shape[0], ROWS_AT_A_TIME)
    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(lambda first: checksum(by_item[first : first + ROWS_AT_A_TIME] @ by_user, first), firsts))


def dense_scores(matrix):
    values = (normalised(matrix) if measure == "cosine" else matrix).toarray()
    product = values @ values.T
    if measure == "cosine":
        return product
    if measure == "jaccard":
        sizes = product.diagonal()
        return product / (sizes[:, None] + sizes - product)
    present = numpy.sign(values)
    count, squares = present @ present.T, values**2 @ present.T
    if measure == "euclidean":
        return (count > 0) / (1 + squares + squares.T - 2 * product)
    sums = values @ present.T
    spread = count * squares - sums**2
    return numpy.maximum(0, (count * product - sums * sums.T) / numpy.maximum(1e-9, numpy.sqrt(spread * spread.T)))


def blas_peer(matrix):
    scores = dense_scores(matrix)
    numpy.fill_diagonal(scores, 0)
    scores.partition(-KEPT)
    return scores[:, -KEPT:].sum(dtype=float)


def similaripy_peer(matrix):
    options = {"k": KEPT + 1, "num_threads": threads, "verbose": False}
    if measure == "jaccard":
        return similaripy.jaccard(matrix, **options)
    return similaripy.dot_product(normalised(matrix), **options)


table = pandas.read_csv(path, header=None)
(user, users), (item, items) = table[0].factorize(), table[1].factorize()
rating = table[2].to_numpy(numpy.float32) if 2 in table else numpy.ones(len(table), numpy.float32)
checksum(csr_matrix([[1]], dtype=numpy.float32))  # Compiles it, off the clock.

peers = {}
if measure == "cosine":
    peers["SciPy"] = scipy_peer
if len(items) * max(len(items), len(users)) <= MOST_DENSE_CELLS:
    peers["dense BLAS"] = blas_peer
if measure in ("cosine", "jaccard") and importlib.util.find_spec("similaripy"):
    import similaripy

    peers["similaripy"] = similaripy_peer

timings = []
for name, peer in peers.items():
    with threadpool_limits(threads):
        start = time.perf_counter()
        result = peer(csr_matrix((rating, (item, user))))
        seconds = time.perf_counter() - start
    total = checksum(result.tocsr()) if name == "similaripy" else result
    timings.append({"name": name, "seconds": seconds, "checksum": float(total)})
print(json.dumps(timings))
