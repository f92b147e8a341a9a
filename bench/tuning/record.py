"""Records the tables in tables/: each model under every combination of eight two-valued parameters."""

import argparse
import csv
import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import families
from families import miptune

# Each parameter is its name, its default and one other value.
PARAMETERS = {
    "highs": """mip_allow_restart true false, mip_heuristic_run_rins true false, mip_heuristic_run_rens true false,
        mip_heuristic_run_root_reduced_cost true false, mip_heuristic_run_feasibility_jump true false, presolve choose off,
        mip_pscost_minreliable 8 0, mip_allow_cut_separation_at_nodes true false""",
    "scip": """emphasis/presolving unset off, emphasis/heuristics unset fast, separating/maxroundsroot -1 5, separating/aggregation/freq 10 -1,
        branching/rule relpscost pscost, nodeselection/rule estimate dfs, conflict/enable TRUE FALSE, lp/pricing l d""",
    "cbc": """preprocess unset off, gomoryCuts unset off, probingCuts unset off, passCuts unset 5, heuristicsOnOff unset off,
        nodeStrategy unset depth, strongBranching unset 0, mixedIntegerRoundingCuts unset off""",
    "gurobi": "MIPFocus 0 2, Presolve -1 0, Cuts -1 0, Heuristics 0.05 0, VarBranch -1 0, BranchDir 0 1, SimplexPricing -1 2, Symmetry -1 0",
}
MODELS = 16


def write_models(family: str, solver: str, folder: Path) -> None:
    """Write hydro models, or those of a generator at a size that the solver finishes quickly."""
    if family == "hydro":
        miptune("generate", "hydro", "--out", folder, "--count", MODELS, "--size", "tiny")
    else:
        generator = getattr(families, family)
        families.write(generator, families.calibrate(generator, solver, 0.08), MODELS, folder)


def record(solver: str, family: str, table: Path) -> None:
    parameters = [text.split() for text in PARAMETERS[solver].split(",")]
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_models(family, solver, folder / "models")
        (folder / "space.pcs").write_text("".join(f"{p} categorical {{{default}, {other}}} [{default}]\n" for p, default, other in parameters))
        study = ["--solver", solver, "--space", folder / "space.pcs", "--strategy", "random", "--learner", "tree", "--no-validate", "--name", "all"]
        miptune("tune", folder / "models", *study, "--runs", MODELS << len(parameters), "--cutoff", "1.5s", "--store", folder / "store")
        rows = list(csv.DictReader(miptune("export", "all", "--store", folder / "store").splitlines()))
        table.with_suffix("").with_suffix(".features.csv").write_text(miptune("export", "all", "--features", "--store", folder / "store"))
    columns = ["instance", *(p for p, _, _ in parameters), "seconds", "status"]
    runs = {}
    for row in rows:
        if row.get("work"):
            row["seconds"] = row["work"]
        row["seconds"] = f"{float(row['seconds']):.4g}"
        runs[row["instance"], tuple(row[p] != default for p, default, _ in parameters)] = [row[column] for column in columns]
    with gzip.open(table, "wt", newline="") as file:
        csv.writer(file).writerows([columns, *(runs[key] for key in sorted(runs))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", metavar="SOLVER-FAMILY", help="such as highs-hydro")
    for wanted in parser.parse_args().tables:
        solver_name, family_name = wanted.split("-")
        record(solver_name, family_name, Path(__file__).with_name("tables") / f"{wanted}.csv.gz")
