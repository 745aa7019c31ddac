"""Where each of a listing's functions is defined, and what its author says of it."""

import ast
from dataclasses import dataclass
from typing import Any

from samplerspec.audit import intent
from samplerspec.audit.document import Listing
from samplerspec.audit.samplers import names, scripts
from samplerspec.audit.samplers.routine import Bench, Definition


@dataclass(frozen=True)
class Source:
    bench: Bench
    listing: Listing
    filename: str
    lines: list[str]
    context: str

    def define(self, node: Any, name: str, code_name: str) -> None:
        first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", []))])
        commented = first > 1 and self.lines[first - 2].lstrip().startswith("#")
        source = "\n".join(self.lines[first - 1 - commented : node.end_lineno])
        place = self.listing.place.down(node.lineno - 1)
        wrong = self.listing.on_purpose or intent.labelled_wrong(name, source)
        definition = Definition(name, place, node, source, self.context, wrong)
        self.bench.definitions[self.filename, first, code_name] = definition

    def define_all(self, statement: ast.stmt) -> None:
        for parent in ast.walk(ast.Module([statement], [])):
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, ast.FunctionDef):
                    owner = f"{parent.name}." if isinstance(parent, ast.ClassDef) else ""
                    self.define(node, owner + node.name, node.name)
                elif isinstance(node, ast.Lambda):
                    named = isinstance(parent, ast.Assign) and ast.unparse(parent.targets[0])
                    self.define(node, named or "lambda", "<lambda>")


def looks_like_sampler(definition: Definition) -> bool:
    node = definition.node
    if definition.name.startswith(("plot", "print", "show")):
        return False
    loops = any(isinstance(part, ast.For | ast.While) for part in ast.walk(node))
    return (
        names.SAMPLER(definition.name)
        or scripts.tosses_a_coin(node)
        or (loops and scripts.draws(node))
    )
