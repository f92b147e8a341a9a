"""The steps of driver.py for PuLP 3, which holds CBC's own program."""

import os
from typing import Any


def print_banner(pulp: Any) -> None:
    print("bundled program:", os.path.normpath(pulp.PULP_CBC_CMD().path))
