"""Races miptune against its peers, on recorded tables and on live solvers. docs/benchmarks.md has the method.

Scores are kept as they come, and one that is there is not run again; delete those of a tuner that has changed.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import families
from arena import Arena, Ground
from curves import Curve, draw, tabulate
from live import Live
from recorded import Table
from tuners import HERE, TUNERS


def doubling(first: int, last: int) -> list[int]:
    return [first << n for n in range((last // first).bit_length())]


@dataclass
class Race:
    ground: Callable[[Path], Ground]  # given a folder to keep things in
    seeds: int
    budgets: dict[str, list[int]]  # by tuner


def on_table(path: Path) -> Race:
    # A tuner that thinks for longer is followed less far.
    horizons = {"miptune": 160, "racing": 640, "irace": 640, "SMAC3 1.4": 160, "SMAC3 2.4": 80, "Optuna": 320}
    budgets = {tuner: doubling(10, last) for tuner, last in horizons.items()}
    return Race(lambda _: Table(path), 20, budgets)


def on_solver(solver: str, family: families.Family, size: int) -> Race:
    def ground(folder: Path) -> Ground:
        families.write(family, size, 24, folder / "models")
        return Live(solver, folder / "models", 10, folder / "solves.jsonl")

    theirs = doubling(10, 160)
    peers = dict.fromkeys(["irace", "SMAC3 1.4", "Optuna"], theirs)
    return Race(ground, 3, {"miptune": theirs[:-1], "miptune, fresh": theirs[:3], "miptune, warm": theirs[:1]} | peers)


def races(regions: Path) -> dict[str, Race]:
    tables = {"cplex-paper": HERE.parents[1] / "docs" / "experiments" / "runs.csv.gz", "scip-regions200": regions}
    tables |= {path.name.removesuffix(".csv.gz"): path for path in sorted((HERE / "tables").glob("*.csv.gz"))}
    # Sizes are fixed, and not fitted to the machine, since the next size up can favour quite other settings.
    cases = [
        ("highs", families.freight, 6),
        ("scip", families.projects, 6),
        ("scip", families.projects, 9),
        ("highs", families.medians, 6),
        ("scip", families.thermal, 9),
    ]
    live = {f"live-{solver}-{family.__name__}-{size}": on_solver(solver, family, size) for solver, family, size in cases}
    return {name: on_table(path) for name, path in tables.items()} | live


def run(ground: Ground, tuner: str, seeds: int, budgets: list[int], folder: Path) -> Curve:
    scores = []
    for seed in range(seeds):
        saved = folder / f"{tuner}-{seed}.json"
        known = json.loads(saved.read_text()) if saved.exists() else {}
        if missing := [budget for budget in budgets if str(budget) not in known]:
            arena = Arena(ground, seed)
            with TemporaryDirectory() as scratch:
                choices = TUNERS[tuner](arena, missing, Path(scratch))
            judged = {choice: 1.0 if choice == ground.default else arena.score(choice) for choice in dict.fromkeys(choices)}
            known |= {str(budget): judged[choice] for budget, choice in zip(missing, choices, strict=True)}
            saved.write_text(json.dumps(known))
        # A peer that could not be offered the default is never scored below it.
        floor = 0 if tuner.startswith("miptune") or ground.default_is_inside else 1
        scores.append([max(floor, known[str(budget)]) for budget in budgets])
    return dict(zip(budgets, map(geometric_mean, zip(*scores))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="folder for the scores and curves.svg")
    parser.add_argument("--regions", type=Path, default=Path("regions200.csv.gz"), help="the Regions200 runs table; without it that race is left out")
    parser.add_argument("--races", nargs="+", help="run only these")
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=list(TUNERS))
    args = parser.parse_args()

    results = {}
    for name, race in races(args.regions).items():
        if args.races and name not in args.races or name == "scip-regions200" and not args.regions.exists():
            continue
        (folder := args.results.resolve() / name).mkdir(parents=True, exist_ok=True)
        ground = race.ground(folder)
        results[name] = {t: run(ground, t, race.seeds, budgets, folder) for t, budgets in race.budgets.items() if t in args.tuners}
        print(tabulate(name, results[name]))
        if isinstance(ground, Table):
            print(f"Exhaustive search: {geometric_mean(Arena(ground, seed).exhaustive(ground.configs) for seed in range(race.seeds)):.2f}\n", flush=True)
    draw(results, args.results / "curves.svg")


if __name__ == "__main__":
    main()
