"""Run a solver's Python module as if it were the solver's own program.

`driver.py MODULE` solves model.mps in the current folder. It reads and writes the
files that the program would, and prints what the program would print, so that one
parser serves both. `driver.py MODULE --version` prints the program's banner.
"""

import ctypes
import importlib
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

MODEL = "model.mps"
SOLUTION = "run.sol"


def start_clock() -> None:
    """Say that start-up is over, and how much CPU time it took."""
    Path("ready").write_text(repr(time.process_time()))


def solve_highs(highspy: Any) -> None:
    highs = highspy.Highs()
    start_clock()
    error = highspy.HighsStatus.kError
    if highs.readOptions("run.opt") == error or highs.readModel(MODEL) == error:
        return
    print(f"Model has {highs.getNumRow()} rows; {highs.getNumCol()} cols", flush=True)
    if Path("start.sol").exists():
        highs.readSolution("start.sol", 0)
    highs.run()
    highs.writeSolution(SOLUTION, 0)


def solve_scip(pyscipopt: Any) -> None:
    model = pyscipopt.Model()
    start_clock()
    model.readParams("run.set")
    model.writeParams("effective.set", onlychanged=True)
    model.readProblem(MODEL)
    if Path("start.sol").exists():
        model.readSol("start.sol")
    model.optimize()
    if model.getNSols() > 0:
        model.writeBestSol(SOLUTION)


def solve_cplex(cplex: Any) -> None:
    model = cplex.Cplex()
    start_clock()
    try:
        model.parameters.read_file("run.prm")
        model.read(MODEL)
        print("Variables :", model.variables.get_num())
        print("Linear constraints :", model.linear_constraints.get_num())
        is_mip = "MI" in model.problem_type[model.get_problem_type()]
        if is_mip and Path("start.mst").exists():
            model.MIP_starts.read("start.mst")
        began = model.get_dettime()
        model.solve()
    except cplex.exceptions.CplexSolverError as error:
        print(error)
        return
    ticks = model.get_dettime() - began
    solution = model.solution
    iterations = solution.progress.get_num_iterations()
    nodes = solution.progress.get_num_nodes_processed() if is_mip else 0
    print("MIP -" if is_mip else "Dual simplex -", solution.get_status_string())
    if is_mip:
        print("Current MIP best bound =", solution.MIP.get_best_objective())
    print(f"Solution time = - Iterations = {iterations} Nodes = {nodes}")
    print(f"Deterministic time = {ticks} ticks")
    if solution.get_solution_type() != solution.type.none:
        solution.write(SOLUTION)


def solve_gurobi(gurobipy: Any) -> None:
    try:
        environment = gurobipy.Env()
        start_clock()
        model = gurobipy.read(MODEL, environment)
        model.read("run.prm")
        if Path("start.mst").exists():
            model.read("start.mst")
        model.optimize()
        model.write("run.json")
        if model.SolCount > 0:
            model.write(SOLUTION)
    except gurobipy.GurobiError as error:
        print(f"Error {error.errno}: {error}")


def print_banner(name: str, module: Any) -> None:
    if name == "highspy":
        print("HiGHS version", module.Highs().version())
    elif name == "pyscipopt":
        module.Model().printVersion()
    elif name == "cplex":
        print("CPLEX", module.Cplex().get_version())
    elif name == "gurobipy":
        print("Gurobi Optimizer version", ".".join(map(str, module.gurobi.version())))
    else:
        print("bundled program:", os.path.normpath(module.PULP_CBC_CMD().path))


SOLVERS = {
    "highspy": solve_highs,
    "pyscipopt": solve_scip,
    "cplex": solve_cplex,
    "gurobipy": solve_gurobi,
}


def main() -> None:
    # Python's own handler would wait for the solver to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    name = sys.argv[1]
    module = importlib.import_module(name)
    if "--version" in sys.argv:
        print_banner(name, module)
        return
    SOLVERS[name](module)
    # Leave at once, so that the interpreter's clean-up isn't counted either.
    sys.stdout.flush()
    ctypes.CDLL(None).fflush(None)
    os._exit(0)


if __name__ == "__main__":
    main()
