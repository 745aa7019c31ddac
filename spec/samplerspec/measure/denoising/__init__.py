"""A diffusion sampler, read from what it asks the model, and held to a rule."""
