"""The bound, headline and refusals of a stored result that has no such fields.

Release 0.1.0 wrote none, so they are read from its measurements and from the wording of its
messages. The names and phrases here are that release's, and must not follow later changes.
"""

import re
from decimal import ROUND_CEILING, Context

from samplerspec.report.run import Record

_REFUSAL = re.compile(r"(?:^|; )refused (.+?) \(raised ")
_UNBOUNDED = "does not bound"
_LOOSELY_BOUNDED = re.compile(r"is bounded to (\d+(?:\.\d+)?)% only")
# Each headline law, with the keys of its measurements of a variance or a temperature.
_HEADLINES = {
    "overdamped.temperature": ".*kT",
    "underdamped.temperature": ".*kT",
    "thermostat.temperature": ".*kT",
    "mcmc.temperature": ".*kT",
    "driver.distribution": "the relative variance .*",
    "diffusion.limit": "the relative variance .*",
}


def upgraded(result: Record) -> Record:
    return result | {
        "bound": _bound(result),
        "headline": result["check"] in _HEADLINES,
        "refusals": list(dict.fromkeys(_REFUSAL.findall(result["message"]))),
    }


def _bound(result: Record) -> float | None:
    keys = _HEADLINES.get(result["check"])
    if keys is None or result["verdict"] != "pass" or _UNBOUNDED in result["message"]:
        return None
    errors: list[float] = [
        abs(seen[end] / seen["expected"] - 1)
        for seen in result["measurements"]
        if re.fullmatch(keys, seen["key"]) and _is_bounded(seen)
        for end in ("low", "high")
    ]
    if stated := _LOOSELY_BOUNDED.search(result["message"]):
        # Reports show two digits, and rounding must not make it tighter than the message says.
        percent = Context(prec=2, rounding=ROUND_CEILING).create_decimal(stated[1])
        errors.append(float(percent) / 100)
    return max(errors, default=None)


def _is_bounded(seen: Record) -> bool:
    decided = seen.get("required", True) and seen.get("side", "both") == "both"
    finite = seen.get("expected") and None not in (seen.get("low"), seen.get("high"))
    return bool(decided and finite)
