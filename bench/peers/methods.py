"""Measures the CPU time of mlxtend or Surprise and prints one JSON object. Reading the files is not timed.

    methods.py rules BASKETS SUPPORT CONFIDENCE    (columns: basket, item; with a header)
    methods.py ratings TRAIN TEST                  (columns: user, item, rating; no header)
"""

import json
import sys
import time

import pandas


def rules(path, support, confidence):
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    lines = pandas.read_csv(path, dtype=str)
    baskets = lines.groupby(lines.columns[0])[lines.columns[1]].agg(list).tolist()
    table = pandas.DataFrame(TransactionEncoder().fit_transform(baskets))
    start = time.process_time()
    item_sets = fpgrowth(table, min_support=float(support))
    mined = time.process_time()
    # mlxtend divides two shares, which can fall just short of a confidence that holds exactly.
    found = association_rules(item_sets, min_threshold=float(confidence) - 1e-12)
    return {"seconds": mined - start, "result": int((found.consequents.map(len) == 1).sum())}


def ratings(train_path, test_path):
    from surprise import Dataset, KNNBaseline, Reader, accuracy

    train, test = (pandas.read_csv(path, header=None, usecols=[0, 1, 2]) for path in (train_path, test_path))
    reader = Reader(rating_scale=(train[2].min(), train[2].max()))
    trainset = Dataset.load_from_df(train, reader).build_full_trainset()
    testset = list(test.itertuples(index=False, name=None))
    start = time.process_time()
    model = KNNBaseline(sim_options={"name": "pearson_baseline", "user_based": False}, verbose=False)
    predictions = model.fit(trainset).test(testset)
    return {"seconds": time.process_time() - start, "result": accuracy.rmse(predictions, verbose=False)}


print(json.dumps({"rules": rules, "ratings": ratings}[sys.argv[1]](*sys.argv[2:])))
