"""What every tuner is given: a space, models to tune on, and a way to time a solve."""

import math
import random
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean

Config = tuple[str, ...]


@dataclass
class Parameter:
    name: str
    values: list[str]
    default: str
    ordered: bool = False
    parent: str = ""  # if there is one, the parameter is active only
    when: tuple[str, ...] = ()  # at these of its values


class Ground(ABC):
    """A solver and a family of models, recorded or live."""

    parameters: list[Parameter]
    models: list[str]
    seeds: int  # that there are for each model and configuration
    judging_seeds: int

    @abstractmethod
    def time(self, model: str, config: Config, seed: int, cap: float = math.inf) -> float:
        """The time of a solve, or the cap if that comes first."""

    def speedup(self, model: str, config: Config, seed: int) -> float:
        return self.time(model, self.default, seed) / self.time(model, config, seed)

    @abstractmethod
    def source(self, models: list[str], folder: Path) -> list[object]:
        """The arguments that have `miptune tune` work on these models."""

    @property
    def default(self) -> Config:
        return tuple(p.default for p in self.parameters)

    @property
    def default_is_inside(self) -> bool:
        """The peers need a product of values, and the default of the first paper's space lies outside it."""
        return all(p.default in p.values for p in self.parameters)

    def config(self, values: dict[str, str]) -> Config:
        """Fill in the default of each parameter that is missing or inactive."""
        chosen: dict[str, str] = {}
        for p in self.parameters:
            active = not p.parent or chosen[p.parent] in p.when
            chosen[p.name] = values.get(p.name, p.default) if active else p.default
        return tuple(chosen.values())


class Arena:
    """One seed's race: half of the models to tune on, and the rest to score on."""

    def __init__(self, ground: Ground, seed: int) -> None:
        self.ground, self.seed = ground, seed
        models = sorted(ground.models)
        random.Random(seed).shuffle(models)
        self.train, self.test = models[: len(models) // 2], models[len(models) // 2 :]
        self.judging = range(ground.seeds - ground.judging_seeds, ground.seeds)
        self.unit = fmean(time for model in self.train for time in self.judge(model, ground.default))
        self.spent = 0.0  # in mean default solves
        self.paid: dict[tuple[str, Config, int], float] = {}

    def solve(self, model: str, config: Config, seed: int, cap: float = math.inf) -> float:
        """Time a solve for a peer. A repeat is free, as it would be with a cache around the solver."""
        key = (model, config, seed % self.ground.seeds)
        time = self.ground.time(*key, cap)
        if time > self.paid.get(key, 0):
            self.paid[key] = time
            self.spent += time / self.unit
        return time

    def judge(self, model: str, config: Config) -> list[float]:
        return [self.ground.time(model, config, seed) for seed in self.judging]

    def log_time(self, models: list[str], config: Config) -> float:
        return fmean(math.log(time) for model in models for time in self.judge(model, config))

    def score(self, config: Config) -> float:
        """The geometric-mean speed-up on the held-out models."""
        return geometric_mean(self.ground.speedup(model, config, seed) for model in self.test for seed in self.judging)

    def exhaustive(self, configs: list[Config]) -> float:
        """The score of the configuration that is best on the tuning half."""
        return self.score(min(configs, key=lambda config: self.log_time(self.train, config)))
