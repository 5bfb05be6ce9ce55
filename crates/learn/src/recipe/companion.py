"""Runs the steps of a renga recipe. Running it here does not verify the recipe."""

import os
import re
import subprocess
import time
from pathlib import Path
from typing import Any


class Run:
    """One run. It raises RuntimeError at the first step or condition that fails."""

    def __init__(self, recipe: dict[str, Any], given: dict[str, str]) -> None:
        values = recipe["values"] | given
        wrong = [key for key, value in values.items() if value is None or key not in recipe["values"]]
        if wrong:
            raise RuntimeError(f"missing or unknown inputs: {', '.join(wrong)}")
        self.values = values
        self.recipe = self.fill(recipe["procedure"])
        self.deadline = time.monotonic() + recipe["timeoutSeconds"]
        self.output = ""
        lists = [step["expect"] for step in self.recipe["steps"]] + [self.recipe["expect"]]
        files = [condition["file"] for conditions in lists for condition in conditions if "file" in condition]
        self.earlier = {file: self.written_at(file) for file in files}

    def fill(self, part: Any) -> Any:
        if isinstance(part, dict):
            return {key: self.fill(value) for key, value in part.items()}
        if isinstance(part, list):
            return [self.fill(item) for item in part]
        if isinstance(part, str):
            return re.sub(r"\{\{([\w-]+)\}\}", lambda found: self.values.get(found[1], found[0]), part)
        return part

    @staticmethod
    def written_at(file: str) -> int | None:
        return os.stat(file).st_ctime_ns if os.path.exists(file) else None

    def step(self, number: int) -> None:
        step = self.recipe["steps"][number - 1]
        folder = Path(step["dir"] or ".")
        left = self.deadline - time.monotonic()
        done = subprocess.run(
            step["run"], cwd=folder, input=b"", capture_output=True, timeout=left, check=False
        )
        self.output = (done.stdout + done.stderr).decode(errors="replace")
        print(done.stderr.decode(errors="replace") if step["saveTo"] else self.output, end="")
        if done.returncode != step["exit"]:
            raise RuntimeError(f"step {number} exited with {done.returncode}, not {step['exit']}")
        for sign in self.recipe["stopOnOutput"]:
            if sign in self.output:
                raise RuntimeError(f"step {number} printed {sign!r}")
        if step["saveTo"]:
            (folder / step["saveTo"]).write_bytes(done.stdout)
        self.check(step["expect"])

    def finish(self) -> None:
        self.check(self.recipe["expect"])

    def check(self, conditions: list[dict[str, Any]]) -> None:
        for condition in conditions:
            if not self.holds(condition):
                raise RuntimeError(f"not as expected: {condition}")

    def holds(self, condition: dict[str, Any]) -> bool:
        if "file" not in condition:
            return condition.get("output", "") in self.output
        file = condition["file"]
        if self.written_at(file) in (None, None if condition.get("existing") else self.earlier[file]):
            return False
        return "contains" not in condition or condition["contains"] in Path(file).read_text(errors="replace")
