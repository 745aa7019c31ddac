"""One module a kind. Most samplers declare little; a few declare all that is true of them."""
