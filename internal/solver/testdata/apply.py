"""Apply a snippet to a model built in a front end: apply.py FRONT_END SOLVER MODULE CODE.

The model is a market split, which no solver proves optimal in the time allowed, so
the script ends well only if the snippet's gap reaches the solver.
"""

import importlib
import importlib.util
import random
import resource
import shutil
import sys
from typing import Any

NOT_INSTALLED = 77
ROWS, COLUMNS, OFFSET = 6, 50, 100_000


def market_split(x: list[Any], slack: list[Any], offset: Any) -> tuple[Any, list[Any]]:
    """Return the objective and the rows, from any front end's variables."""
    draw = random.Random(1)
    rows = [offset >= OFFSET]
    for s in slack:
        weights = [draw.randint(1, 99) for _ in x]
        rows.append(
            sum((w * b for w, b in zip(weights, x)), 1 * s) == sum(weights) // 2
        )
    return sum(slack, 1 * offset), rows


def apply(front_end: str, code: str) -> float:
    """Build the model, run the code, and return the objective."""
    names = {"pyomo": "pyomo.environ", "docplex": "docplex.mp.model"}
    tool: Any = importlib.import_module(names.get(front_end, front_end))
    model: Any

    def build(binary: Any, continuous: Any, constrain: Any) -> Any:
        x = [binary(f"b{j}") for j in range(COLUMNS)]
        slack = [continuous(f"s{i}") for i in range(ROWS)]
        objective, rows = market_split(x, slack, continuous("offset"))
        for row in rows:
            constrain(row)
        return objective

    def run() -> None:
        exec(code, {"model": model, "pyo": tool, "pulp": tool})  # noqa: S102

    if front_end == "pyomo":
        model = tool.ConcreteModel()
        model.x = tool.VarList(domain=tool.Binary)
        model.s = tool.VarList(domain=tool.NonNegativeReals)
        model.rows = tool.ConstraintList()
        cost = build(lambda _: model.x.add(), lambda _: model.s.add(), model.rows.add)
        model.cost = tool.Objective(expr=cost)
        run()
        return float(tool.value(model.cost))
    if front_end == "pulp":
        model = tool.LpProblem()
        model += build(
            lambda n: model.add_variable(n, cat="Binary"),
            lambda n: model.add_variable(n, 0),
            model.addConstraint,
        )
        run()
        return float(model.objective.value())
    if front_end == "linopy":
        model = tool.Model()
        add = model.add_variables
        model.add_objective(
            build(
                lambda n: add(binary=True, name=n),
                lambda n: add(0, name=n),
                model.add_constraints,
            )
        )
        run()
        return float(model.objective.value)
    if front_end == "highspy":
        model = tool.Highs()
        cost = build(
            lambda _: model.addBinary(), lambda _: model.addVariable(), model.addConstr
        )
        model.setObjective(cost)
        run()
        model.run()
        return float(model.getObjectiveValue())
    if front_end == "gurobipy":
        model = tool.Model()
        model.setObjective(
            build(
                lambda _: model.addVar(vtype="B"),
                lambda _: model.addVar(),
                model.addConstr,
            )
        )
        run()
        model.optimize()
        return float(model.ObjVal)
    model = tool.Model()
    model.minimize(
        build(model.binary_var, lambda n: model.continuous_var(name=n), model.add)
    )
    run()
    return float(model.solve().objective_value)


def main() -> None:
    front_end, solver, module, code = sys.argv[1:]
    if solver == "cbc" or (solver == "scip" and front_end != "linopy"):
        found = bool(shutil.which(solver))
    else:
        found = bool(importlib.util.find_spec(module))
    if not found or not importlib.util.find_spec(front_end):
        sys.exit(NOT_INSTALLED)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    objective = apply(front_end, code)
    if not OFFSET < objective < 2 * OFFSET:
        sys.exit(f"the objective is {objective}")


if __name__ == "__main__":
    main()
