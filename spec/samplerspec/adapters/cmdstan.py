"""CmdStan: a sampler outside Python, reached through files and a command line.

A Stan program takes long to build, so there is one for all targets, `formula.stan`, which reads
the target's expression as data.
"""

import ast
import hashlib
import json
import shutil
import subprocess
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cmdstanpy
import numpy as np
from platformdirs import user_cache_path

from samplerspec import sampler

_PROGRAM = Path(__file__).with_name("formula.stan")
_CODES = ("Add", "Sub", "Mult", "Div", "USub", "exp", "log", "sqrt", "abs")  # as in the program


@cache
def _executable() -> Path:
    """The built program, kept in the user's cache for each installation of CmdStan."""
    recipe = f"{cmdstanpy.cmdstan_path()} {cmdstanpy.cmdstan_version()} {_PROGRAM.read_text()}"
    folder = user_cache_path("samplerspec", ensure_exists=True)
    path: Path = folder / f"formula-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    if not path.exists():
        # Built apart and then moved, so that parallel workers never run half a file.
        with TemporaryDirectory(dir=folder) as scratch:
            Path(cmdstanpy.compile_stan_file(shutil.copy(_PROGRAM, scratch))).replace(path)
    return path


@lru_cache(maxsize=64)
def _data(target: Any) -> str:
    """The target's expression as the program's data, in JSON."""
    names = [f"x{i}" for i in range(target.dim)]
    tree = ast.parse(target.expression(names), mode="eval")
    nodes: list[Any] = list(ast.walk(tree))[::-1]  # arguments come before what uses them
    constants = [node for node in nodes if isinstance(node, ast.Constant)]
    operations = [node for node in nodes if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call)]
    place = {value: i for i, value in enumerate([*names, *constants, *operations], start=1)}

    def encode(node: Any) -> list[int]:
        arguments: list[Any]
        if isinstance(node, ast.BinOp):
            name, arguments = type(node.op).__name__, [node.left, node.right]
        elif isinstance(node, ast.UnaryOp):
            name, arguments = type(node.op).__name__, [node.operand] * 2
        else:
            name, arguments = node.func.id, node.args * 2
        return [_CODES.index(name) + 1, *(place[getattr(a, "id", a)] for a in arguments)]

    sizes = {"dim": target.dim, "n_constants": len(constants), "n_operations": len(operations)}
    values = [node.value for node in constants]
    return json.dumps({**sizes, "constants": values, "operations": list(map(encode, operations))})


def _sample(target: Any, arguments: str, seed: int, **files: Any) -> Any:
    """Run one chain, with `files` written as JSON beside it, and return its draws."""
    common = f"data file=data.json random seed={seed} output file=draws.csv sig_figs=17 refresh=0"
    with TemporaryDirectory() as folder:
        Path(folder, "data.json").write_text(_data(target))
        for name, content in files.items():
            Path(folder, f"{name}.json").write_text(json.dumps(content))
        command = [str(_executable()), *f"{common} {arguments}".split()]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"CmdStan ended with status {run.returncode}: {run.stderr[-400:]}")
        lines = Path(folder, "draws.csv").read_text().splitlines()
    _, *rows = (line for line in lines if not line.startswith("#"))
    return np.loadtxt(rows, delimiter=",", ndmin=2)[:, -target.dim :]


@sampler("mcmc", reversible=True, mass="dense", batched=False, max_dim=128)
def cmdstan_nuts(target: Any, x: Any, *, steps: int, seed: int, step_size: float, mass: Any) -> Any:
    metric, inverse = ("dense_e", np.linalg.inv(mass)) if mass.ndim == 2 else ("diag_e", 1 / mass)
    arguments = (
        f"init=start.json sample num_warmup={steps - 1} num_samples=1 adapt engaged=0 "
        f"algorithm=hmc stepsize={step_size!r} metric={metric} metric_file=metric.json"
    )
    start, inverse_metric = {"x": x.tolist()}, {"inv_metric": inverse.tolist()}
    return _sample(target, arguments, seed, start=start, metric=inverse_metric)[0]


@sampler("driver", max_dim=128)
def cmdstan_sample(target: Any, *, chains: int, draws: int, seed: int) -> Any:
    return [_sample(target, f"id={n + 1} sample num_samples={draws}", seed) for n in range(chains)]
