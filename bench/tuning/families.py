"""Generators of textbook model families, and the size at which a solver finds each one hard enough."""

import json
import math
import subprocess
from collections.abc import Callable, Iterable
from itertools import combinations, permutations, product
from pathlib import Path
from random import Random
from statistics import geometric_mean
from tempfile import TemporaryDirectory

Terms = Iterable[tuple[float, str]]


class Model:
    """A minimisation. A column's first letter gives its type: x binary, n integer, any other continuous."""

    def __init__(self) -> None:
        self.objective = ""
        self.rows: list[str] = []
        self.columns: dict[str, None] = {}

    def sum(self, terms: Terms) -> str:
        terms = list(terms)
        self.columns |= dict.fromkeys(name for _, name in terms)
        return "\n ".join(f"{weight:+.8g} {name}" for weight, name in terms)

    def minimise(self, *terms: Terms) -> None:
        self.objective = "\n ".join(map(self.sum, terms))

    def require(self, terms: Terms, sense: str, bound: float) -> None:
        if text := self.sum(terms):
            self.rows.append(f" r{len(self.rows)}: {text} {sense} {bound:.8g}")

    def __str__(self) -> str:
        binary, integer = ([name for name in self.columns if name[0] == kind] for kind in "xn")
        return "\n".join(["Minimize", f" cost: {self.objective}", "Subject To", *self.rows, "Binary", *binary, "General", *integer, "End", ""])


def ones(names: Iterable[str]) -> list[tuple[float, str]]:
    return [(1, name) for name in names]


def distances(rng: Random, n: int) -> list[list[int]]:
    points = [(rng.uniform(0, 100), rng.uniform(0, 100)) for _ in range(n)]
    return [[round(math.dist(a, b)) for b in points] for a in points]


def setcover(m: Model, rng: Random, n: int) -> None:
    m.minimise((rng.randint(10, 40), f"x{j}") for j in range(10 * n))
    for _ in range(6 * n):
        m.require(ones(f"x{j}" for j in rng.sample(range(10 * n), 4 + n // 2)), ">=", 1)


def auction(m: Model, rng: Random, n: int) -> None:
    values = [rng.uniform(1, 20) for _ in range(3 * n)]
    bids = [{(start + rng.randrange(n)) % len(values) for _ in range(rng.randint(2, 7))} for start in range(12 * n)]
    m.minimise((-round(sum(values[i] for i in bid) * rng.uniform(0.8, 1.3) + len(bid) ** 1.2, 2), f"x{j}") for j, bid in enumerate(bids))
    for item in range(len(values)):
        m.require(ones(f"x{j}" for j, bid in enumerate(bids) if item in bid), "<=", 1)


def knapsack(m: Model, rng: Random, n: int) -> None:
    weights = [[rng.randint(1, 1000) for _ in range(3 * n)] for _ in range(5)]
    m.minimise((-(sum(column) // 5 + rng.randint(1, 500)), f"x{j}") for j, column in enumerate(zip(*weights)))
    for row in weights:
        m.require(((w, f"x{j}") for j, w in enumerate(row)), "<=", sum(row) // 3)


def facility(m: Model, rng: Random, n: int) -> None:
    sites, clients, d = range(n), range(n, 3 * n), distances(rng, 3 * n)
    demand = {j: rng.randint(5, 35) for j in clients}
    room = [round(rng.uniform(0.3, 1.7) * 3 * sum(demand.values()) / n) for _ in sites]
    m.minimise(
        ((round(rng.uniform(100, 110) * room[i] ** 0.5), f"x{i}") for i in sites),
        ((d[i][j] * demand[j] / 10, f"f{i}_{j}") for i, j in product(sites, clients)),
    )
    for j in clients:
        m.require(ones(f"f{i}_{j}" for i in sites), "=", 1)
    for i in sites:
        m.require([*((demand[j], f"f{i}_{j}") for j in clients), (-room[i], f"x{i}")], "<=", 0)


def lotsizing(m: Model, rng: Random, n: int) -> None:
    items, periods = range(2 + n // 2), range(6 + n // 2)
    demand = [[rng.randint(0, 120) if t else rng.randint(0, 40) for t in periods] for _ in items]
    room = 90 * len(items)
    m.minimise(
        (term for i in items for t in periods for term in [(rng.randint(200, 800), f"x{i}_{t}"), (1 + i % 4, f"s{i}_{t}")]),
        ((100, f"o{t}") for t in periods),
    )
    for i, t in product(items, periods):
        m.require([(1, f"p{i}_{t}"), (-1, f"s{i}_{t}"), *([(1, f"s{i}_{t - 1}")] if t else [])], "=", demand[i][t])
        m.require([(1, f"p{i}_{t}"), (-min(room, sum(demand[i][t:])), f"x{i}_{t}")], "<=", 0)
    for t in periods:
        m.require([*ones(f"p{i}_{t}" for i in items), *((25, f"x{i}_{t}") for i in items), (-1, f"o{t}")], "<=", room)


def independent(m: Model, rng: Random, n: int) -> None:
    m.minimise((-rng.randint(8, 12), f"x{i}") for i in range(6 * n))
    for i, j in rng.sample(list(combinations(range(6 * n), 2)), 27 * n):
        m.require(ones([f"x{i}", f"x{j}"]), "<=", 1)


def assignment(m: Model, rng: Random, n: int) -> None:
    agents, jobs = range(3 + n // 4), range(3 * n)
    use = [[rng.randint(5, 25) for _ in jobs] for _ in agents]
    m.minimise((45 - use[i][j] + rng.randint(-10, 10), f"x{i}_{j}") for i, j in product(agents, jobs))
    for j in jobs:
        m.require(ones(f"x{i}_{j}" for i in agents), "=", 1)
    for i in agents:
        m.require(((use[i][j], f"x{i}_{j}") for j in jobs), "<=", round(0.85 * sum(use[i]) / len(agents)))


def network(m: Model, rng: Random, n: int) -> None:
    nodes, d = range(2 * n), distances(rng, 2 * n)
    near = {(i, j) for i in nodes for j in [(i + 1) % len(nodes), *sorted(nodes, key=d[i].__getitem__)[1:5]]}
    arcs = sorted(near | {(j, i) for i, j in near})
    demand = [rng.randint(1, 20) if rng.random() < 0.6 else 0 for _ in nodes]
    m.minimise(term for i, j in arcs for term in [(20 * d[i][j] + 1, f"x{i}_{j}"), (d[i][j] / 10, f"f{i}_{j}")])
    for i, j in arcs:
        m.require([(1, f"f{i}_{j}"), (-sum(demand), f"x{i}_{j}")], "<=", 0)
    for k in nodes[1:]:
        m.require(((1 if j == k else -1, f"f{i}_{j}") for i, j in arcs if k in (i, j)), "=", demand[k])


def jobshop(m: Model, rng: Random, n: int) -> None:
    jobs, machines = range(3 + n // 3), range(3 + n // 4)
    length = [[rng.randint(1, 99) for _ in machines] for _ in jobs]
    horizon = sum(map(sum, length))
    m.minimise([(1, "end")])
    for j in jobs:
        route = rng.sample(machines, len(machines))
        for k, after in zip(route, [*(f"s{j}_{k}" for k in route[1:]), "end"]):
            m.require([(1, after), (-1, f"s{j}_{k}")], ">=", length[j][k])
    for (i, j), k in product(combinations(jobs, 2), machines):
        m.require([(1, f"s{j}_{k}"), (-1, f"s{i}_{k}"), (-horizon, f"x{i}_{j}_{k}")], ">=", length[i][k] - horizon)
        m.require([(1, f"s{i}_{k}"), (-1, f"s{j}_{k}"), (horizon, f"x{i}_{j}_{k}")], ">=", length[j][k])


def tour(m: Model, rng: Random, n: int) -> None:
    cities, d = range(n + 3), distances(rng, n + 3)
    m.minimise((d[i][j], f"x{i}_{j}") for i, j in permutations(cities, 2))
    for i in cities:
        m.require(ones(f"x{i}_{j}" for j in cities if j != i), "=", 1)
        m.require(ones(f"x{j}_{i}" for j in cities if j != i), "=", 1)
    for i, j in permutations(cities[1:], 2):
        m.require([(1, f"u{i}"), (-1, f"u{j}"), (len(cities), f"x{i}_{j}")], "<=", len(cities) - 1)


def shifts(m: Model, rng: Random, n: int) -> None:
    hours = 4 * n
    patterns = [{(start + h) % hours for h in range(rng.randint(5, 11)) if rng.random() < 0.8} | {start % hours} for start in range(3 * hours)]
    m.minimise((10 * len(pattern) + rng.randint(5, 15), f"n{j}") for j, pattern in enumerate(patterns))
    for h in range(hours):
        m.require(((1 + j % 3, f"n{j}") for j, pattern in enumerate(patterns) if h in pattern), ">=", rng.randint(5, 20))


def medians(m: Model, rng: Random, n: int) -> None:
    points, d, count = range(2 * n), distances(rng, 2 * n), 2 + n // 3
    demand = [rng.randint(1, 20) for _ in points]
    m.minimise((d[i][j], f"x{i}_{j}") for i, j in product(points, points))
    m.require(ones(f"x{i}" for i in points), "<=", count)
    for i in points:
        m.require(ones(f"x{j}_{i}" for j in points), "=", 1)
        m.require([*((demand[j], f"x{i}_{j}") for j in points), (-max(20, round(1.15 * sum(demand) / count)), f"x{i}")], "<=", 0)


def thermal(m: Model, rng: Random, n: int) -> None:
    units, hours = range(3 + n // 2), range(8 + n // 2)
    most = [rng.randint(50, 400) for _ in units]
    costs = [(rng.uniform(15, 30), rng.randint(2, 5) * most[u], rng.randint(3, 12) * most[u]) for u in units]
    m.minimise((cost, f"{name}{u}_{t}") for u, t in product(units, hours) for cost, name in zip(costs[u], "pxs"))
    for t in hours:
        load = sum(most) * (0.55 + 0.25 * math.sin(t / 2) + rng.uniform(-0.05, 0.05))
        m.require(ones(f"p{u}_{t}" for u in units), ">=", round(load))
        m.require(((most[u], f"x{u}_{t}") for u in units), ">=", round(1.1 * load))
    for u, t in product(units, hours):
        m.require([(1, f"p{u}_{t}"), (-most[u], f"x{u}_{t}")], "<=", 0)
        m.require([(1, f"p{u}_{t}"), (-0.4 * most[u], f"x{u}_{t}")], ">=", 0)
        if t:
            m.require([(1, f"s{u}_{t}"), (-1, f"x{u}_{t}"), (1, f"x{u}_{t - 1}")], ">=", 0)
            m.require([*ones(f"s{u}_{k}" for k in range(max(1, t - 1 - u % 3), t + 1)), (-1, f"x{u}_{t}")], "<=", 0)
            m.require([(1, f"p{u}_{t}"), (-1, f"p{u}_{t - 1}")], "<=", 0.5 * most[u])


def freight(m: Model, rng: Random, n: int) -> None:
    nodes, d = range(4 + n // 2), distances(rng, 4 + n // 2)
    near = {(i, j) for i in nodes for j in [(i + 1) % len(nodes), *sorted(nodes, key=d[i].__getitem__)[1:4]]}
    arcs = sorted(near | {(j, i) for i, j in near})
    loads = [(*rng.sample(nodes, 2), rng.randint(5, 25)) for _ in range(n)]
    m.minimise(
        ((30 * d[i][j] + 1, f"n{i}_{j}") for i, j in arcs),
        ((d[i][j] / 2 + 1, f"f{k}_{i}_{j}") for k, (i, j) in product(range(n), arcs)),
    )
    for i, j in arcs:
        m.require([*ones(f"f{k}_{i}_{j}" for k in range(n)), (-50, f"n{i}_{j}")], "<=", 0)
    for (k, (source, sink, load)), v in product(enumerate(loads), nodes):
        m.require(((1 if j == v else -1, f"f{k}_{i}_{j}") for i, j in arcs if v in (i, j)), "=", load * ((v == sink) - (v == source)))


def projects(m: Model, rng: Random, n: int) -> None:
    tasks, days = range(n), range(3 * n)
    length = [rng.randint(1, 3) + rng.randint(0, 2) for _ in tasks]
    weight = [rng.randint(1, 9) for _ in tasks]
    m.minimise((weight[j] * (t + length[j]), f"x{j}_{t}") for j, t in product(tasks, days))
    for j in tasks:
        m.require(ones(f"x{j}_{t}" for t in days), "=", 1)
        if j and rng.random() < 0.4:
            i = rng.randrange(j)
            m.require(((sign * t, f"x{k}_{t}") for sign, k in [(1, j), (-1, i)] for t in days[1:]), ">=", length[i])
    for _ in range(2):
        use = [rng.randint(1, 8) for _ in tasks]
        for t in days:
            m.require(((use[j], f"x{j}_{s}") for j in tasks for s in range(max(0, t + 1 - length[j]), t + 1)), "<=", 13)


Family = Callable[[Model, Random, int], None]
# The shipped priors are learnt from the first list. The second is kept for judging them.
TEACHING: list[Family] = [setcover, auction, knapsack, facility, lotsizing, independent, assignment, network, jobshop, tour, shifts]
UNSEEN: list[Family] = [medians, thermal, freight, projects]
# The most rows or columns that a solver's free licence takes.
LICENCE = {"cplex": 1000, "gurobi": 2000}


def write(family: Family, size: int, count: int, folder: Path) -> int:
    """Write so many models, and return the most rows or columns that one has."""
    folder.mkdir(parents=True, exist_ok=True)
    largest = 0
    for seed in range(count):
        family(model := Model(), Random(f"{family.__name__} {size} {seed}"), size)
        (folder / f"{family.__name__}{seed:02}.lp").write_text(str(model))
        largest = max(largest, len(model.rows), len(model.columns))
    return largest


def miptune(*arguments: object) -> str:
    done = subprocess.run(["miptune", *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def calibrate(family: Family, solver: str, seconds: float) -> int:
    """The size at which the solver's default first takes so long, or the largest that its licence allows."""

    def time(model: Path) -> float:
        try:
            result = miptune("tune", model, "--solver", solver, "--runs", 1, "--no-validate", "--cutoff", f"{4 * seconds}s", "--store", model.with_suffix(""), "--json")
        except RuntimeError as error:
            if "never finished" not in str(error):
                raise
            return 4 * seconds
        return max(1e-3, float(json.loads(result)["solver_seconds"]))

    size = previous = 6
    while True:
        with TemporaryDirectory() as folder:
            if write(family, size, 3, Path(folder)) > 0.95 * LICENCE.get(solver, math.inf):
                return previous
            typical = geometric_mean(time(model) for model in sorted(Path(folder).glob("*.lp")))
        if typical >= seconds:
            return size
        previous, size = size, math.ceil(size * (1.4 if typical < seconds / 6 else 1.15))
