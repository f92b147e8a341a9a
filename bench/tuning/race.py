"""Races miptune against its peers on a recorded table, and prints the speed-ups as Markdown.

It needs miptune and Rscript with irace on PATH, and the Python packages optuna and smac.
"""

import argparse
import json
import math
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from tables import Split, Table
from tuners import TUNERS


def needs(budgets: list[int], curve: list[float], target: float) -> float:
    """The budget at which a curve first reaches a speed-up, interpolated on log scales."""
    for i, speedup in enumerate(curve):
        if speedup >= target:
            if i == 0:
                return budgets[0]
            part = math.log(target / curve[i - 1]) / math.log(speedup / curve[i - 1])
            return float(budgets[i - 1] * (budgets[i] / budgets[i - 1]) ** part)
    return math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a runs table with every model under every configuration")
    parser.add_argument("--results", type=Path, required=True, help="folder of scores; those that are there are not run again")
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=list(TUNERS))
    parser.add_argument("--budgets", nargs="+", type=int, default=[10, 20, 40, 80, 160, 320, 640])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--models", type=int, default=100, help="use no more than the table's first so many")
    args = parser.parse_args()

    table, curves = Table(args.table, args.models), {}
    args.results.mkdir(parents=True, exist_ok=True)
    for name in args.tuners:
        scores = []
        for seed in range(args.seeds):
            saved = args.results / f"{name}-{seed}.json"
            known = json.loads(saved.read_text()) if saved.exists() else {}
            if missing := [budget for budget in args.budgets if str(budget) not in known]:
                split = Split(table, seed)
                with TemporaryDirectory() as folder:
                    known |= {str(b): split.score(c) for b, c in zip(missing, TUNERS[name](split, missing, Path(folder)), strict=True)}
                saved.write_text(json.dumps(known))
            # A peer that could not be offered the default is never scored below it.
            floor = 1 if name != "miptune" and not table.default_is_inside else 0
            scores.append([max(floor, known[str(budget)]) for budget in args.budgets])
        curves[name] = [geometric_mean(column) for column in zip(*scores)]

    rows = [["budget", *map(str, args.budgets)], ["---"] * (len(args.budgets) + 1)]
    rows += [[name, *(f"{speedup:.2f}" for speedup in curve)] for name, curve in curves.items()]
    if "miptune" in curves and (peers := [curve for name, curve in curves.items() if name not in ("miptune", "racing")]):
        needed = [min(needs(args.budgets, peer, target) for peer in peers) for target in curves["miptune"]]
        ratios = [f"{n / b:.1f}×" if n < math.inf else f">{args.budgets[-1] / b:g}×" for n, b in zip(needed, args.budgets)]
        rows.append(["the best peer needs", *ratios])
    for row in rows:
        print("| " + " | ".join(row) + " |")


if __name__ == "__main__":
    main()
