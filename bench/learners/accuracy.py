"""Compare miptune's learners with scikit-learn's, on models that training never saw.

Needs Go, pandas and scikit-learn. Prints the root mean square error of log10 seconds,
with timeouts at their cap, and the share of runs inside miptune's 90% intervals.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, pipeline, preprocessing

TEST_RUNS = 5000
FINISHED = {"optimal", "solved", "feasible"}
RESULTS = {
    "instance",
    "seed",
    "seconds",
    "status",
    "id",
    "objective",
    "bound",
    "host",
    "work",
}


def read_runs(path: Path) -> pd.DataFrame:
    """Return the runs that have a time, with a constant column dropped from the settings."""
    runs = pd.read_csv(path, dtype=str, keep_default_na=False)
    runs = runs[runs["status"].isin(FINISHED | {"timeout"})].astype({"seconds": float})
    runs["seconds"] = runs["seconds"].clip(lower=1e-3)
    return runs.drop(columns=[p for p in parameters(runs) if runs[p].nunique() < 2])


def parameters(runs: pd.DataFrame) -> list[str]:
    return [column for column in runs.columns if column not in RESULTS]


def miptune(
    learner: str, train: pd.DataFrame, test: pd.DataFrame, features: pd.DataFrame
) -> pd.DataFrame:
    """Return Cost, Low and High for each test run. Every parameter is categorical."""

    def samples(runs: pd.DataFrame) -> list[dict[str, Any]]:
        return [
            {
                "Model": run["instance"],
                "Config": {p: f"v{run[p]}" for p in parameters(runs)},
                "Cost": run["seconds"],
                "Censored": run["status"] not in FINISHED,
            }
            for run in runs.to_dict("records")
        ]

    both = pd.concat([train, test])
    values = {p: [f"v{v}" for v in sorted(both[p].unique())] for p in parameters(both)}
    trial = {
        "Space": {
            "parameters": [
                {"name": p, "kind": "categorical", "values": v, "default": v[0]}
                for p, v in values.items()
            ]
        },
        "Options": {"Learner": learner},
        "Features": {name: row.dropna().to_dict() for name, row in features.iterrows()},
        "Train": samples(train),
        "Test": samples(test),
    }
    answer = subprocess.check_output(
        ["go", "run", "./predict"],
        input=json.dumps(trial).encode(),
        cwd=Path(__file__).parent,
    )
    return pd.DataFrame(json.loads(answer), index=test.index)


def scikit(
    train: pd.DataFrame, test: pd.DataFrame, features: pd.DataFrame
) -> Iterator[tuple[str, Any]]:
    """Yield each regressor's predicted log10 seconds, at its default settings."""
    both = pd.concat([train, test])
    known = features.fillna(features.loc[train["instance"]].mean()).fillna(0)
    x = np.hstack([known.loc[both["instance"]], pd.get_dummies(both[parameters(both)])])
    regressors = {
        "forest": ensemble.RandomForestRegressor(random_state=0),
        "extra trees": ensemble.ExtraTreesRegressor(random_state=0),
        "boosting": ensemble.GradientBoostingRegressor(random_state=0),
        "histogram boosting": ensemble.HistGradientBoostingRegressor(random_state=0),
        "ridge": pipeline.make_pipeline(
            preprocessing.StandardScaler(), linear_model.Ridge()
        ),
    }
    for name, regressor in regressors.items():
        regressor.fit(x[: len(train)], np.log10(train["seconds"]))
        yield f"scikit-learn {name}", regressor.predict(x[len(train) :])


def scores(
    learners: list[str], train: pd.DataFrame, test: pd.DataFrame, features: pd.DataFrame
) -> Iterator[tuple[str, float]]:
    truth = np.log10(test["seconds"])
    for name, predicted in scikit(train, test, features):
        yield name, np.sqrt(np.mean((predicted - truth) ** 2))
    for learner in learners:
        p = miptune(learner, train, test, features)
        yield f"miptune {learner}", np.sqrt(np.mean((np.log10(p["Cost"]) - truth) ** 2))
        # A timeout's true time is unknown, so only finished runs can be counted.
        inside = test["seconds"].between(p["Low"], p["High"])
        yield f"miptune {learner}: cover", inside[test["status"].isin(FINISHED)].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, help="a runs table")
    parser.add_argument("features", type=Path, help="a features table")
    parser.add_argument(
        "--sizes", type=int, nargs="+", default=[125, 250, 500, 1000, 2000, 8000]
    )
    parser.add_argument("--learners", nargs="+", default=["auto"])
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()

    runs = read_runs(args.runs)
    instances = runs["instance"].unique()
    features = pd.read_csv(args.features, index_col=0, converters={0: str}).reindex(
        instances
    )
    results = []
    for split in range(args.splits):
        seen = runs["instance"].isin(
            pd.Series(instances).sample(frac=0.5, random_state=split)
        )
        pool = runs[seen].sample(frac=1, random_state=split)
        test = runs[~seen].sample(frac=1, random_state=split).head(TEST_RUNS)
        for size in (size for size in args.sizes if size <= len(pool)):
            for name, score in scores(args.learners, pool.head(size), test, features):
                results.append({"learner": name, "training runs": size, "score": score})
    table = pd.DataFrame(results).pivot_table("score", "learner", "training runs")
    print(table.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
