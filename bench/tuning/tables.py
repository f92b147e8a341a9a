"""A table of recorded runs, and the half of it that a tuner may see."""

import csv
import gzip
import math
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

Config = tuple[str, ...]
NOT_PARAMETERS = {"instance", "seed", "seconds", "status", "id", "objective", "bound", "host", "work"}


class Table:
    """Times by model and configuration. The first row holds the default."""

    def __init__(self, path: Path, most_models: int) -> None:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            rows = [row for row in csv.DictReader(file) if row["seconds"]]
        self.names = [name for name in rows[0] if name not in NOT_PARAMETERS]
        self.default = tuple(rows[0][name] for name in self.names)
        self.runs: dict[str, dict[Config, list[tuple[float, bool]]]] = {}
        for row in rows:
            if row["instance"] in self.runs or len(self.runs) < most_models:
                time = float(row["work"]) / 1000 if row.get("work") else float(row["seconds"])
                runs = self.runs.setdefault(row["instance"], defaultdict(list))
                runs[tuple(row[name] for name in self.names)].append((time, row["status"] != "timeout"))
        self.cutoff = max(time for runs in self.runs.values() for times in runs.values() for time, _ in times)
        # The peers need a product of values. A default outside it, as in GAMS's CPLEX space, is left out.
        others = {config for runs in self.runs.values() for config in runs} - {self.default}
        self.values = {name: sorted({config[i] for config in others}) for i, name in enumerate(self.names)}
        if len(self.names) == 1:
            self.values[self.names[0]].append(self.default[0])
        self.default_is_inside = all(value in self.values[name] for name, value in zip(self.names, self.default))


class Split:
    """Half of the models to tune on, and the rest to score on."""

    def __init__(self, table: Table, seed: int) -> None:
        self.table, self.seed = table, seed
        models = sorted(table.runs)
        random.Random(seed).shuffle(models)
        self.train, self.test = models[: len(models) // 2], models[len(models) // 2 :]
        self.unit = fmean(time for model in self.train for time, _ in table.runs[model][table.default])
        self.spent = 0.0  # in mean default solves
        self.paid: dict[tuple[str, Config, int], float] = {}

    def solve(self, model: str, config: Config, seed: int, cap: float = math.inf) -> float:
        """Look a run up. A repeat is free, as it would be with a cache around a real solver."""
        runs = self.table.runs[model][config]
        key = (model, config, seed % len(runs))
        time = min(runs[key[2]][0], cap)
        if time > self.paid.get(key, 0):
            self.paid[key] = time
            self.spent += time / self.unit
        return time

    def score(self, config: Config) -> float:
        """The geometric-mean speed-up on the held-out models."""

        def log_time(model: str, config: Config) -> float:
            return fmean(math.log(time) for time, _ in self.table.runs[model][config])

        return math.exp(fmean(log_time(model, self.table.default) - log_time(model, config) for model in self.test))

    def write(self, path: Path) -> None:
        """Write the training half as a runs table, with the default first."""
        with path.open("w", newline="") as file:
            out = csv.writer(file)
            out.writerow(["instance", *self.table.names, "seed", "seconds", "status"])
            for model in self.train:
                for config, runs in sorted(self.table.runs[model].items(), key=lambda item: item[0] != self.table.default):
                    for seed, (time, solved) in enumerate(runs):
                        out.writerow([model, *config, seed, time, "optimal" if solved else "timeout"])
