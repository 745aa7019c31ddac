"""What has been found so far, and which errors are really a lesson's own contrasts."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

from samplerspec.audit import intent
from samplerspec.audit.document import Finding
from samplerspec.audit.samplers.routine import Definition

UNFAULTED = ("sampler.passed", "sampler.inconclusive", "gradient.passed")


@dataclass(frozen=True)
class Entry:
    key: Hashable
    kind: str
    finding: Finding
    parts: list[Definition]  # the routine's own first
    switches: tuple[bool | str, ...] = ()
    context: str = ""  # the prose around its definition and its call
    on_purpose: bool = False


@dataclass
class Record:
    entries: list[Entry] = field(default_factory=list)

    def of(self, key: Hashable) -> list[Entry]:
        return [entry for entry in self.entries if entry.key == key]

    def findings(self) -> Iterator[Finding]:
        for entry in self.entries:
            finding = entry.finding
            if finding.severity == "error" and self._is_on_purpose(entry):
                message = f"{finding.message} (taken to be on purpose)"
                finding = replace(finding, severity="note", message=message)
            yield finding

    def _is_on_purpose(self, wrong: Entry) -> bool:
        labelled = wrong.on_purpose or any(part.on_purpose for part in wrong.parts)
        right = [e for e in self.entries if e.kind == wrong.kind and e.finding.rule in UNFAULTED]
        contrasted = any(_contrasts(wrong, entry) for entry in right)
        return labelled or contrasted or intent.announces_mistake(wrong.context)


def _contrasts(wrong: Entry, right: Entry) -> bool:
    """One function run both ways, or a right twin beside a text that speaks of a mistake."""
    if wrong.key == right.key:
        return wrong.switches != right.switches or wrong.finding.rule == "sampler.temperature"
    related = right.parts[0] in wrong.parts or wrong.parts[0] in right.parts
    return not related and intent.mentions_mistake(wrong.context)
