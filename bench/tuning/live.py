"""A real solver with its whole built-in space, run and timed as miptune's own workers do it."""

import json
import math
import subprocess
from pathlib import Path
from typing import Any

from arena import Config, Ground, Parameter
from families import miptune


class Live(Ground):
    seeds, judging_seeds = 1 << 20, 2

    def __init__(self, solver: str, models: Path, cutoff: float, known: Path) -> None:
        self.solver, self.cutoff, self.known = solver, cutoff, known
        self.models = [str(path.resolve()) for path in sorted(models.iterdir()) if path.suffix in (".lp", ".mps")]
        self.parameters = []
        for p in json.loads(miptune("space", "--solver", solver, "--json"))["parameters"]:
            self.parameters.append(parameter := Parameter(p["name"], p["values"], p["default"], p["kind"] == "ordinal"))
            if "condition" in p:
                parameter.parent, relation, value = p["condition"].split()
                parent = next(q for q in self.parameters if q.name == parameter.parent)
                parameter.when = tuple(v for v in parent.values if (v == value) == (relation == "=="))
        known.touch()
        self.outcomes: dict[str, tuple[float, bool]] = dict(map(json.loads, known.read_text().splitlines()))
        self.server: subprocess.Popen[str] | None = None

    def time(self, model: str, config: Config, seed: int, cap: float = math.inf) -> float:
        cap = min(cap, self.cutoff)
        job = self.job(model, config, seed)
        time, finished = self.outcomes.get(key := json.dumps(job), (0, False))
        if not finished and time < cap:
            outcome = self.ask(job | {"Cap": cap})
            finished = outcome["status"] == "optimal"
            time = outcome["time"] if finished else cap
            self.outcomes[key] = (time, finished)
            with self.known.open("a") as file:
                print(json.dumps([key, self.outcomes[key]]), file=file)
        return min(time, cap)

    def speedup(self, model: str, config: Config, seed: int) -> float:
        """Both are timed afresh and in turn, since a machine's speed drifts by more than tuners differ."""
        outcomes = [self.ask(self.job(model, c, seed) | {"Cap": self.cutoff}) for c in (self.default, config)]
        default, tuned = (float(o["time"]) if o["status"] == "optimal" else self.cutoff for o in outcomes)
        return default / tuned

    def job(self, model: str, config: Config, seed: int) -> dict[str, object]:
        return {"Path": model, "Seed": seed + 1, "Settings": {p.name: v for p, v in zip(self.parameters, config) if v != p.default}}

    def ask(self, job: object) -> dict[str, Any]:
        self.server = self.server or subprocess.Popen(
            ["go", "run", "./solve", self.solver], cwd=Path(__file__).parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert self.server.stdout
        print(json.dumps(job), file=self.server.stdin, flush=True)
        return dict(json.loads(self.server.stdout.readline()))

    def source(self, models: list[str], folder: Path) -> list[object]:
        return [*models, "--solver", self.solver, "--workers", 1]
