"""Solve one model with HiGHS and a study's settings: python job.py STUDY MODEL"""

import json
import subprocess
import sys
from pathlib import Path

study, model = sys.argv[1:]
answer = subprocess.check_output(["miptune", "recommend", study, model, "--json"])
settings = json.loads(answer)["configuration"]
Path("job.opt").write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
subprocess.run(["highs", "--options_file", "job.opt", model], check=True)
