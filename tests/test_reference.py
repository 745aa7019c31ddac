"""Every reference sampler obeys the laws of its kind, and reproduces the claims that it can run."""

import samplerspec


@samplerspec.parametrize_with_checks("reference")
def test_reference(check):
    check()
