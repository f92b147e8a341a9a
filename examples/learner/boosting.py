"""Gradient boosting as a miptune learner. docs/learners.md describes the protocol."""

import json
import sys

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor


def one_hot(points: list[list[float]], categories: list[int]) -> np.ndarray:
    """Give each category its own column, and leave numbers as they are."""
    return np.column_stack(
        [
            np.eye(count)[column.astype(int)] if count else column
            for column, count in zip(np.array(points).T, categories, strict=True)
        ]
    )


def main() -> None:
    request = json.load(sys.stdin)
    model = GradientBoostingRegressor(random_state=request["seed"])
    model.fit(one_hot(request["x"], request["categories"]), request["y"])
    predictions = model.predict(one_hot(request["predict"], request["categories"]))
    json.dump(predictions.tolist(), sys.stdout)


if __name__ == "__main__":
    main()
