"""Prints the CPU seconds that pandas takes to read a CSV (as text) or a Parquet file and number its first two columns.

Usage: reading.py FILE (header | no-header | parquet). Parquet needs pyarrow.
"""

import sys
import time

import pandas

path, file_format = sys.argv[1:]
start = time.process_time()
if file_format == "parquet":
    frame = pandas.read_parquet(path)
else:
    frame = pandas.read_csv(path, dtype=str, header=0 if file_format == "header" else None)
for column in frame.columns[:2]:
    pandas.factorize(frame[column])
print(time.process_time() - start)
