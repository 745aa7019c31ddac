"""Compare the ranks of a sampler's draws with those of exact ones, data set by data set.

If the two have one law given the data, any bounded function of ranks and data has one mean for
both. Data sets are independent, so the error rates are proved whatever the tails of the prior, and
however the draws for one data set depend on each other.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from samplerspec.arrays import Array
from samplerspec.checks.trial import Trial
from samplerspec.evidence.differences import balanced
from samplerspec.evidence.observations import Observation
from samplerspec.measure.posterior import symptoms
from samplerspec.measure.posterior.ecdf import RankPlots
from samplerspec.measure.posterior.quantities import Quantities
from samplerspec.measure.posterior.ranks import WIDTH_SLOPE
from samplerspec.measure.posterior.symptoms import Symptom
from samplerspec.targets.batches import Batch

# Levels at which an error may explain a failure, the surer one first. Neither can make one.
_LEVELS = (1e-6, 0.05)


@dataclass(frozen=True)
class Terms:
    """How one comparison reads its ranks, and what a pass asks of them."""

    unit: str  # of a bias
    slopes: Array | float  # the shift in each element's mean rank that a unit of bias makes
    tolerance: float  # on each element's bias, and on its log width if that is required
    widths_required: bool = True
    centred: bool = False  # whether the exact draw's rank should have mean zero, with no control
    where: str = ""  # follows each key, to tell the comparisons of one law apart


@dataclass(frozen=True)
class _Subject:
    symptom: Symptom
    label: str
    column: int  # whose ranks to plot


class Comparison:
    """Turns ranks into observations, and the ledger's verdict on them into words and pictures."""

    def __init__(self, trial: Trial, quantities: Quantities, terms: Terms) -> None:
        self.trial, self.quantities, self.terms = trial, quantities, terms
        self._subjects: dict[str, _Subject] = {}
        self._plots = RankPlots()
        # The sums of shifts times features, from which the next batch's errors are predicted.
        self._errors = np.zeros((len(quantities.precision), len(quantities.elements)))

    def observe(self, exact: Array, drawn: Array, data: Batch) -> Iterator[Observation]:
        """Both are ranks from −1 to 1, of the shape (data sets, points, columns)."""
        self._plots.keep(exact, drawn)
        shifts, reach = -exact.mean(axis=1), 1.0
        if not self.terms.centred:
            shifts, reach = shifts + drawn.mean(axis=1), 2.0
        yield from self._locations(shifts, reach)
        yield from self._widths(np.mean(drawn**2, axis=1) - np.mean(exact**2, axis=1))
        yield from self._dependence(exact, drawn)
        yield from self._with_data(shifts[:, self.quantities.elements], reach, data)

    def _locations(self, shifts: Array, reach: float) -> Iterator[Observation]:
        of = self.quantities
        # These show a wrong update soonest, and the first in a ledger have the most lenient levels.
        conditionals, given = shifts[:, of.conditionals], shifts[:, of.given]
        yield from self._each(symptoms.CONDITIONAL_SHIFT, of.conditionals, conditionals, reach)
        gains = np.broadcast_to(1 / self.terms.slopes, len(of.elements))
        biases = shifts[:, of.elements] * gains
        yield from self._each(symptoms.BIAS, of.elements, biases, reach * gains, required=True)
        yield from self._each(symptoms.SHIFT, of.given, given, reach)
        yield from self._each(symptoms.DISTANCE, of.distances, shifts[:, of.distances], reach)

    def _widths(self, squares: Array) -> Iterator[Observation]:
        of, widths, reach = self.quantities, squares / WIDTH_SLOPE, 1 / WIDTH_SLOPE
        required = self.terms.widths_required
        yield from self._each(symptoms.WIDTH, of.elements, widths[:, of.elements], reach, required)
        conditionals, given = widths[:, of.conditionals], widths[:, of.given]
        yield from self._each(symptoms.CONDITIONAL_SPREAD, of.conditionals, conditionals, reach)
        yield from self._each(symptoms.SPREAD, of.given, given, reach)

    def _dependence(self, exact: Array, drawn: Array) -> Iterator[Observation]:
        labels = self.quantities.labels
        exact, drawn = (np.ascontiguousarray(ranks.T) for ranks in (exact, drawn))
        for a, b in self.quantities.pairs:
            excess = np.mean(drawn[a] * drawn[b], axis=0) - np.mean(exact[a] * exact[b], axis=0)
            subject = _Subject(symptoms.DEPENDENCE, f"{labels[a]} and {labels[b]}", a)
            yield self._one(subject, excess, 2.0)

    def _with_data(self, shifts: Array, reach: float, data: Batch) -> Iterator[Observation]:
        """Biases that cancel over data sets. Their direction is learnt from earlier batches."""
        of = self.quantities
        features = of.features(data)
        weights = of.precision @ self._errors
        sizes = np.sqrt(np.abs(np.sum(weights * self._errors, axis=0)))
        learnt = features @ (weights / np.where(sizes > 0, sizes, 1.0))
        self._errors += features.T @ shifts
        directions = {symptoms.SHRINKAGE: of.predicted(features), symptoms.FROM_DATA: learnt}
        for symptom, direction in directions.items():
            yield from self._each(symptom, of.elements, shifts * np.clip(direction, -1, 1), reach)

    def _each(
        self,
        symptom: Symptom,
        columns: Array,
        values: Array,
        reach: Array | float,
        required: bool = False,
    ) -> Iterator[Observation]:
        """An observation for each column, and for the mean over each array's elements."""
        of, rows = self.quantities, np.ascontiguousarray(values.T)
        reaches = np.broadcast_to(reach, len(columns))
        for column, row, own in zip(columns, rows, reaches.tolist(), strict=True):
            yield self._one(_Subject(symptom, of.labels[column], column), row, own, required)
        if columns is of.given or not len(columns):
            return
        for name, members in of.arrays.items():
            if len(members) > 1:
                column, element = columns[members[0]], of.labels[members[0]]
                label = of.labels[column].replace(element, f"{name} as a whole", 1)
                pooled, widest = rows[members].mean(axis=0), float(reaches[members].max())
                yield self._one(_Subject(symptom, label, column), pooled, widest)

    def _one(
        self, subject: _Subject, values: Array, reach: float, required: bool = False
    ) -> Observation:
        key = subject.symptom.measured.format(subject.label) + self.terms.where
        if subject.symptom is symptoms.BIAS:
            key += f", in {self.terms.unit},"
        while self._subjects.setdefault(key, subject) != subject:  # a quantity may share a name
            key += " (given)"
        return balanced(key, values, reach, self.terms.tolerance, required)

    def widest_bias(self) -> float:
        """The largest bias of any element that the evidence leaves open."""
        seen = [
            self.trial.ledger.tallies[key].measurement()
            for key, subject in self._subjects.items()
            if subject.symptom is symptoms.BIAS
        ]
        return max(max(-each.low, each.high) for each in seen if each.required)

    def conclude(self) -> None:
        """Word the first failure, name its cause, and plot the ranks that look worst."""
        tallies = self.trial.ledger.tallies
        own = {key: subject for key, subject in self._subjects.items() if key in tallies}
        failed = [key for key in own if tallies[key].verdict == "fail"]
        if failed:
            self._explain(failed[0])
        first = [own[key].column for key in failed[:1]]
        self._plots.draw(self.trial, self.quantities, first, self.terms.where)

    def _explain(self, failure: str) -> None:
        tally, subject = self.trial.ledger.tallies[failure], self._subjects[failure]
        sentence = f"{self._said(failure)}: {tally.asked.wording}"
        plain = self._plainest()
        if plain and not self._disagree(failure, plain):
            self.trial.fallback_cause = self._cause(plain)
            if self._subjects[plain].symptom is not subject.symptom:
                sentence += f"; it seems that {self._said(plain)}"
        tally.asked = tally.asked.saying(sentence)

    def _cause(self, key: str) -> str | None:
        symptom, above = self._subjects[key].symptom, self.trial.ledger.tallies[key].estimate > 0
        return symptom.cause_above if above else symptom.cause_below

    def _disagree(self, failure: str, other: str) -> bool:
        """Whether two parameters point to two causes, of which either may bring about the other."""
        owners = {self.quantities.owners[self._subjects[key].column] for key in (failure, other)}
        return len(owners) > 1 and self._cause(failure) not in (None, self._cause(other))

    def _said(self, key: str) -> str:
        """What its error means, with any braces in a user's names made safe to format."""
        subject, above = self._subjects[key], self.trial.ledger.tallies[key].estimate > 0
        said = (subject.symptom.above if above else subject.symptom.below).format(subject.label)
        return said.replace("{", "{{").replace("}", "}}")

    def _plainest(self) -> str | None:
        """The clear error that best explains the others, if there is one.

        A bias pushes ranks to the ends and a wrong width scales their products, so each can pass
        for what follows it in `symptoms.BY_DEPTH`.
        """
        tallies = self.trial.ledger.tallies
        for symptom in symptoms.BY_DEPTH:
            keys = [key for key, subject in self._subjects.items() if subject.symptom is symptom]
            for level in _LEVELS:
                if clear := [key for key in keys if tallies[key].suspicious(level / len(keys))]:
                    return clear[0]
        return None
