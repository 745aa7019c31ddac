"""What any correct sampler of a kind must do.

A kind's module declares `KIND` and `LAWS`, cheap and sharp ones first, and may have a `diagnose`,
and a `misfit` that looks for a kind that would fit a failing sampler better.
"""

from functools import cache, partial

from samplerspec.checks.check import Check
from samplerspec.checks.trial import Trial
from samplerspec.contract.kinds import module_of
from samplerspec.laws.diagnosis.calls import diagnose_calls
from samplerspec.laws.shared.calls import contract


@cache
def laws_of(kind: str) -> tuple[Check, ...]:
    """The kind's laws, led by the smoke test of the contract."""
    module = module_of(kind)
    assert module is not None, f"{kind} is no kind"
    headline, own_diagnosis = module.KIND.headline, getattr(module, "diagnose", lambda trial: None)

    def diagnose(trial: Trial) -> str | None:
        wiring = diagnose_calls(trial) if module.KIND.gentle else None
        return wiring or own_diagnosis(trial)

    check = partial(Check, misfit=getattr(module, "misfit", None))
    laws = (
        check(f"{kind}.{law.name}", kind, law, law.needs, diagnose, law.cause, law.name == headline)
        for law in module.LAWS
    )
    return (Check(f"{kind}.contract", kind, getattr(module, "contract", contract)), *laws)
