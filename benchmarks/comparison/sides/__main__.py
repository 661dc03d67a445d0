"""Calls one function of one side: `python -m comparison.sides SIDE FUNCTION ARGUMENTS_FILE RESULT_FILE`."""

import importlib
import json
import sys
from pathlib import Path

side, function, arguments, result = sys.argv[1:]
call = getattr(importlib.import_module(f"{__package__}.{side}"), function)
Path(result).write_text(json.dumps(call(**json.loads(Path(arguments).read_text()))))
