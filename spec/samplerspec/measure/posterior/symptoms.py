"""The ways in which a sampler's posterior can differ from the model's, in words."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Symptom:
    """What is measured of a quantity, and what it means if that is above or below zero."""

    measured: str
    above: str
    below: str
    cause_above: str | None = None
    cause_below: str | None = None


BIAS = Symptom(
    "the bias of {}", "{} is too high", "{} is too low", "posterior-shifted", "posterior-shifted"
)
SHIFT = Symptom("the shift in the mean rank of {}", "{} is too high", "{} is too low")
CONDITIONAL_SHIFT = replace(SHIFT, cause_above="posterior-shifted", cause_below="posterior-shifted")
WIDTH = Symptom(
    "the excess log width of {}",
    "the posterior of {} is too wide",
    "the posterior of {} is too narrow",
    "posterior-too-wide",
    "posterior-too-narrow",
)
SPREAD = Symptom("the excess log width of {}", "{} varies too much", "{} varies too little")
CONDITIONAL_SPREAD = replace(
    SPREAD, cause_above="posterior-too-wide", cause_below="posterior-too-narrow"
)
DISTANCE = Symptom("the shift in the mean rank of {}", "{} is too large", "{} is too small")
DEPENDENCE = Symptom(
    "the excess rank covariance of {}",
    "the posterior correlation of {} is too high",
    "the posterior correlation of {} is too low",
    "posterior-dependence",
    "posterior-dependence",
)
SHRINKAGE = Symptom(
    "the trend of the bias of {} with its estimate",
    "{} is shrunk too little towards its prior",
    "{} is shrunk too much towards its prior",
)
FROM_DATA = Symptom(
    "the part of the bias of {} that the data predict",
    "{} is too high for some data and too low for others",
    "{} is too high for some data and too low for others",
)

BY_DEPTH = (BIAS, SHRINKAGE, FROM_DATA, WIDTH, DEPENDENCE, CONDITIONAL_SPREAD, CONDITIONAL_SHIFT)
"""The symptoms that can explain a failure. Each may bring about those after it."""
