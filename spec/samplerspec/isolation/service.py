"""What a worker can be asked. Requests and answers are plain data."""

import os

from samplerspec.contract.discovery import addressed, distinct
from samplerspec.contract.sampler import Sampler
from samplerspec.contract.sources import is_file, split
from samplerspec.report.run import Record
from samplerspec.runner import checks_of
from samplerspec.session.job import describe, record_of, run_check, versions


class Service:
    def __init__(self) -> None:
        self.samplers: dict[str, Sampler] = {}
        self.folder = os.getcwd()

    def load(self, source: str) -> Record:
        place, _ = split(source)
        os.chdir(self.folder)  # an adapter may have left it
        home = os.path.realpath(place) if is_file(place) else place
        samplers = addressed(source)
        self.samplers = {s.name: s for s in distinct([*self.samplers.values(), *samplers])}
        return {
            "home": home,
            "samplers": [describe(sampler, address) for sampler, address in samplers.items()],
            "versions": versions(),
        }

    def check(self, name: str, id: str, seed: int, profile: str) -> Record:
        sampler = self.samplers[name]
        (check,) = (check for check in checks_of(sampler) if check.id == id)
        return record_of(run_check(sampler, check, seed, profile))
