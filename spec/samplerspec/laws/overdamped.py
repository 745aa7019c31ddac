from samplerspec.laws.book import Book
from samplerspec.evidence.observations import variance
from samplerspec.targets.target import flat
import numpy as np

laws = Book("overdamped")


@laws.law(cause="noise-scales-with-step")
def temperature(trial):
    given = trial.given(kT=2.5, friction=0.7)
    target = flat(trial.dim(16))

    def experiment(chains):
        x = trial.run(target, np.zeros((chains, target.dim)), steps=1, step_size=1e-3, **given)
        yield variance(
            "kT", x * (given["friction"] / 2e-3) ** 0.5, given["kT"], trial.tolerance * given["kT"]
        )

    trial.measure(experiment, target.dim)
