"""The likely causes of a failure: a stable id, and a sentence on the mend."""

CAUSES = {
    "noise-scales-with-step": (
        "the noise grows like the step; it should grow like its square root, "
        "sqrt(2 * kT * step_size)"
    ),
}
