"""Each tuner's choice at each budget, in mean default solves."""

import json
import math
import os
import random
import subprocess
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

import families
from arena import Arena, Config

Tuner = Callable[[Arena, list[int], Path], list[Config]]
HERE = Path(__file__).resolve().parent
# irace and SMAC3 1.4 want whole numbers, so their times are in hundredths of a default solve.
TICKS, CUTOFF = 100, 1000


def miptune(flags: list[str], arena: Arena, budgets: list[int], folder: Path, earlier: int = 0) -> list[Config]:
    """One study for each budget, each in a new store, unless a study of half of the models is to come first."""
    ground, choices = arena.ground, []

    def tune(models: list[str], budget: int, store: Path) -> Config:
        options = ["--no-validate", "--learner", "tree", "--budget", f"{budget * arena.unit}s", "--seed", arena.seed, "--store", store, "--json"]
        try:
            result = json.loads(families.miptune("tune", *ground.source(models, folder), *flags, *options))
        except RuntimeError as error:
            if "never finished" not in str(error):
                raise
            return ground.default
        spent = result["solver_seconds"] / arena.unit
        assert spent <= 1.05 * budget, f"miptune spent {spent:.1f} of a budget of {budget}"
        return ground.config(result["configuration"])

    for budget in budgets:
        store = folder / str(budget)
        if earlier:
            tune(arena.train[::2], earlier, store)
        choices.append(tune(arena.train, budget, store))
    return choices


def anytime(steps: Callable[[Arena, Path], Iterator[Config]], arena: Arena, budgets: list[int], folder: Path) -> list[Config]:
    """Read a tuner's best at each budget, from steps that each yield the best so far."""
    choices: list[Config] = []
    best = arena.ground.default
    for step, leader in enumerate(steps(arena, folder)):
        while len(choices) < len(budgets) and arena.spent > budgets[len(choices)]:
            choices.append(best)
        best = leader
        if len(choices) == len(budgets) or step > 3 * len(arena.paid) + 200:  # it only repeats itself by now
            break
    return choices + [best] * (len(budgets) - len(choices))


def racing(arena: Arena, _: Path) -> Iterator[Config]:
    """The baseline: random challengers against the incumbent, capped at 1.3 times its total."""
    rng, ground = random.Random(arena.seed), arena.ground
    best, times = ground.default, list[float]()

    def heat(n: int, config: Config, cap: float = math.inf) -> float:
        return arena.solve(arena.train[n % len(arena.train)], config, n // len(arena.train), cap)

    for challengers in range(10**9):
        while len(times) < 2 + challengers // 4:
            times.append(heat(len(times), best))
        challenger, own = ground.config({p.name: rng.choice(p.values) for p in ground.parameters}), list[float]()
        while len(own) < len(times):
            cap = 1.3 * sum(times[: len(own) + 1]) - sum(own)
            own.append(heat(len(own), challenger, cap))
            if own[-1] >= cap:
                break
        else:
            if sum(own) < sum(times):
                best, times = challenger, own
        yield best


def optuna_steps(arena: Arena, _: Path) -> Iterator[Config]:
    """Multivariate TPE on log time, with the Wilcoxon pruner over shuffled models, as its manual advises."""
    import optuna

    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    ground, rng, models = arena.ground, random.Random(arena.seed), arena.train[:10]
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=arena.seed, multivariate=True), pruner=optuna.pruners.WilcoxonPruner(p_threshold=0.1)
    )
    if ground.default_is_inside:
        study.enqueue_trial({p.name: p.default for p in ground.parameters})
    best, least = ground.default, math.inf
    levels: dict[int, float] = {}  # so that a pruned trial's mean compares with a whole one's
    while True:
        trial = study.ask()
        config = ground.config({p.name: str(trial.suggest_categorical(p.name, p.values)) for p in ground.parameters})
        logs = []
        for step in rng.sample(range(len(models)), len(models)):
            value = math.log(arena.solve(models[step], config, step))
            logs.append(value - levels.setdefault(step, value))
            trial.report(logs[-1], step)
            if trial.should_prune():
                break
        study.tell(trial, fmean(logs))
        if len(logs) == len(models) and fmean(logs) < least:
            best, least = config, fmean(logs)
        yield best


def describe(arena: Arena, folder: Path) -> None:
    """Write the space for SMAC3 and irace. Parameters are p0, p1... and values v0, v1..., which no grammar minds."""
    parameters, default = arena.ground.parameters, arena.ground.default
    number = {p.name: i for i, p in enumerate(parameters)}
    pcs, conditions, irace, start = [], [], [], []
    for i, p in enumerate(parameters):
        values = ", ".join(f"v{k}" for k in range(len(p.values)))
        start.append(f"v{p.values.index(p.default) if p.default in p.values else 0}")
        # SMAC3 1.4 fails on an ordinal parameter that is inactive.
        pcs.append(f"p{i} {'ordinal' if p.ordered and not p.parent else 'categorical'} {{{values}}} [{start[-1]}]")
        irace.append(f'p{i} "" {"o" if p.ordered else "c"} ({values})')
        if p.parent:
            k = number[p.parent]
            when = [f"v{parameters[k].values.index(value)}" for value in p.when]
            conditions.append(f"p{i} | p{k} in {{{', '.join(when)}}}")
            irace[-1] += f" | p{k} %in% c({', '.join(map(json.dumps, when))})"
            if default[k] not in p.when:
                start[-1] = "NA"
    header = " ".join(f"p{i}" for i in range(len(parameters)))
    models = [str(i) for i in range(len(arena.train))]
    for name, lines in {"space.pcs": pcs + conditions, "parameters.txt": irace, "default.txt": [header, " ".join(start)], "models.txt": models}.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def decode(arena: Arena, values: list[str]) -> Config:
    return arena.ground.config({p.name: p.values[int(v[1:])] for p, v in zip(arena.ground.parameters, values) if v != "NA"})


def smac_steps(arena: Arena, folder: Path) -> Iterator[Config]:
    """The algorithm configuration facade on log time. Its capping cannot be used with logs."""
    warnings.simplefilter("ignore", DeprecationWarning)
    from ConfigSpace.read_and_write import pcs_new
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.main.exceptions import ConfigurationSpaceExhaustedException
    from smac.runhistory import TrialValue

    describe(arena, folder)
    space = pcs_new.read((folder / "space.pcs").read_text().splitlines())
    space.seed(arena.seed)
    scenario = Scenario(
        space,
        instances=arena.train,
        instance_features={model: [float(i)] for i, model in enumerate(arena.train)},
        deterministic=arena.ground.seeds == 1,
        n_trials=10**6,
        seed=arena.seed,
        output_directory=folder,
    )
    model = AlgorithmConfigurationFacade.get_model(scenario)
    # The same forest, without a pool of threads for each prediction or room for a million leaves in each tree.
    model._rf_opts |= {"n_jobs": 1, "max_leaf_nodes": None}
    smac = AlgorithmConfigurationFacade(scenario, lambda config, instance, seed: 0.0, model=model, logging_level=False, overwrite=True)

    def chosen(config: dict[str, str]) -> Config:
        return decode(arena, [config.get(f"p{i}", "NA") for i in range(len(space))])

    while True:
        try:
            trial = smac.ask()
        except ConfigurationSpaceExhaustedException:
            return
        time = arena.solve(str(trial.instance), chosen(dict(trial.config)), trial.seed or 0, CUTOFF / TICKS * arena.unit)
        smac.tell(trial, TrialValue(cost=math.log(time), time=time), save=False)
        incumbent = smac.intensifier.get_incumbent()
        yield chosen(dict(incumbent)) if incumbent else arena.ground.default


def guest(program: list[str], arena: Arena, folder: Path, *more: int) -> Iterator[Config]:
    """Serve a tuner in another process. It prints "solve" and is told the time, or "best", with tabs between the words."""
    describe(arena, folder)
    command = [*program, *map(str, [arena.seed, CUTOFF, int(arena.ground.seeds == 1), *more])]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            for line in child.stdout or []:
                match line.rstrip("\n").split("\t"):
                    case ["solve", model, seed, cap, *values]:
                        time = arena.solve(arena.train[int(model)], decode(arena, values), int(float(seed)), float(cap) * arena.unit / TICKS)
                        print(min(time * TICKS / arena.unit, float(cap)), file=child.stdin, flush=True)
                    case ["best", *values]:
                        yield decode(arena, values)
            if child.wait():
                raise subprocess.CalledProcessError(child.returncode, command)
        finally:
            child.kill()


def irace(arena: Arena, budgets: list[int], folder: Path) -> list[Config]:
    """Elitist racing with capping. It plans by its allowance and often leaves half unspent, so it is run
    with several, and at each budget is credited with the most generous run that in fact kept to it."""
    allowances, runs = [2 * TICKS * budget for budget in budgets], [(0.0, arena.ground.default)]
    for choice in guest(["Rscript", str(HERE / "irace.R")], arena, folder, int(arena.ground.default_is_inside), *allowances):
        runs.append((arena.spent, choice))
        arena.spent, arena.paid = 0, {}
    return [[choice for spent, choice in runs if spent <= budget][-1] for budget in budgets]


TUNERS: dict[str, Tuner] = {
    "miptune": partial(miptune, []),
    "miptune, fresh": partial(miptune, ["--fresh"]),
    "miptune, warm": partial(miptune, [], earlier=80),
    "racing": partial(anytime, racing),
    "irace": irace,
    "SMAC3 1.4": partial(anytime, partial(guest, [os.environ.get("SMAC1_PYTHON", "python"), str(HERE / "smac1.py")])),
    "SMAC3 2.4": partial(anytime, smac_steps),
    "Optuna": partial(anytime, optuna_steps),
}
PEERS = ["irace", "SMAC3 1.4", "SMAC3 2.4", "Optuna"]
