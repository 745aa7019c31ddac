"""The wrong methods that the chapters work through on purpose. None of them is a sampler."""
