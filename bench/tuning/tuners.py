"""Each tuner's choice at each budget, in mean default solves."""

import json
import math
import random
import subprocess
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

from tables import Config, Split

Tuner = Callable[[Split, list[int], Path], list[Config]]


def miptune(strategy: str, split: Split, budgets: list[int], folder: Path) -> list[Config]:
    table, choices = split.table, []
    split.write(folder / "train.csv")
    for budget in budgets:
        command = ["miptune", "tune", "--table", "train.csv", "--strategy", strategy, "--learner", "tree", "--no-validate"]
        command += ["--budget", f"{budget * split.unit}s", "--seed", str(split.seed), "--store", str(budget), "--json"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0 and "never finished" not in done.stderr:
            raise RuntimeError(done.stderr)
        changes = json.loads(done.stdout)["configuration"] if done.returncode == 0 else {}
        choices.append(tuple(changes.get(name, value) for name, value in zip(table.names, table.default)))
    return choices


def anytime(steps: Callable[[Split, Path], Iterator[Config]], split: Split, budgets: list[int], folder: Path) -> list[Config]:
    """Read a tuner's best at each budget, from steps that each yield the best so far."""
    choices: list[Config] = []
    best, idle = split.table.default, 0
    for leader in steps(split, folder):
        before = len(split.paid)
        while len(choices) < len(budgets) and split.spent > budgets[len(choices)]:
            choices.append(best)
        best, idle = leader, idle + 1
        if len(choices) == len(budgets) or idle > 3 * before + 200:  # it only repeats itself by now
            break
    return choices + [best] * (len(budgets) - len(choices))


def racing(split: Split, _: Path) -> Iterator[Config]:
    """The baseline: random challengers against the incumbent, capped at 1.3 times its total."""
    rng, table = random.Random(split.seed), split.table
    best, times = table.default, list[float]()

    def heat(n: int, config: Config, cap: float = math.inf) -> float:
        return split.solve(split.train[n % len(split.train)], config, n // len(split.train), cap)

    for challengers in range(10**9):
        while len(times) < 2 + challengers // 4:
            times.append(heat(len(times), best))
        challenger, own = tuple(rng.choice(table.values[name]) for name in table.names), list[float]()
        while len(own) < len(times):
            cap = 1.3 * sum(times[: len(own) + 1]) - sum(own)
            own.append(heat(len(own), challenger, cap))
            if own[-1] >= cap:
                break
        else:
            if sum(own) < sum(times):
                best, times = challenger, own
        yield best


def optuna_steps(split: Split, _: Path) -> Iterator[Config]:
    """Multivariate TPE on log time, with the Wilcoxon pruner over shuffled models, as its manual advises."""
    import optuna

    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    table, rng, models = split.table, random.Random(split.seed), split.train[:10]
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=split.seed, multivariate=True), pruner=optuna.pruners.WilcoxonPruner(p_threshold=0.1)
    )
    if table.default_is_inside:
        study.enqueue_trial(dict(zip(table.names, table.default)))
    best, least = table.default, math.inf
    levels: dict[int, float] = {}  # so that a pruned trial's mean compares with a whole one's
    while True:
        trial = study.ask()
        config = tuple(str(trial.suggest_categorical(name, table.values[name])) for name in table.names)
        logs = []
        for step in rng.sample(range(len(models)), len(models)):
            value = math.log(split.solve(models[step], config, step))
            logs.append(value - levels.setdefault(step, value))
            trial.report(logs[-1], step)
            if trial.should_prune():
                break
        study.tell(trial, fmean(logs))
        if len(logs) == len(models) and fmean(logs) < least:
            best, least = config, fmean(logs)
        yield best


def smac_steps(split: Split, folder: Path) -> Iterator[Config]:
    """The algorithm configuration facade on log time. Its capping cannot be used with logs."""
    from ConfigSpace import Categorical, ConfigurationSpace
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.main.exceptions import ConfigurationSpaceExhaustedException
    from smac.runhistory import TrialValue

    table, space = split.table, ConfigurationSpace(seed=split.seed)
    for name, default in zip(table.names, table.default):
        space.add(Categorical(name, table.values[name], default=default if table.default_is_inside else table.values[name][0]))
    scenario = Scenario(
        space,
        instances=split.train,
        instance_features={model: [float(i)] for i, model in enumerate(split.train)},
        deterministic=len(table.runs[split.train[0]][table.default]) == 1,
        n_trials=10**6,
        seed=split.seed,
        output_directory=folder,
    )
    smac = AlgorithmConfigurationFacade(scenario, lambda config, instance, seed: 0.0, logging_level=False, overwrite=True)
    while True:
        try:
            trial = smac.ask()
        except ConfigurationSpaceExhaustedException:
            return
        time = split.solve(str(trial.instance), tuple(str(trial.config[name]) for name in table.names), trial.seed or 0)
        smac.tell(trial, TrialValue(cost=math.log(time), time=time), save=False)
        incumbent = smac.intensifier.get_incumbent()
        yield tuple(str(incumbent[name]) for name in table.names) if incumbent else table.default


def irace(split: Split, budgets: list[int], folder: Path) -> list[Config]:
    """Elitist racing with capping. It plans by its budget, so each is a run of its own."""
    split.write(folder / "train.csv")
    table = split.table
    (folder / "parameters.txt").write_text("".join(f'{name} "" c ({", ".join(map(json.dumps, table.values[name]))})\n' for name in table.names))
    command = ["Rscript", str(Path(__file__).with_name("irace.R")), str(split.seed), str(split.unit), str(int(table.default_is_inside))]
    lines = subprocess.check_output(command + [str(budget) for budget in budgets], cwd=folder, text=True).splitlines()
    return [tuple(line.split("\t")) if line else table.default for line in lines if not line.startswith("#")]


TUNERS: dict[str, Tuner] = {
    "miptune": partial(miptune, "auto"),
    "racing": partial(anytime, racing),
    "irace": irace,
    "SMAC3": partial(anytime, smac_steps),
    "Optuna": partial(anytime, optuna_steps),
}
