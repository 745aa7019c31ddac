"""The instruments with which laws and claims measure a sampler. Each stands here once."""
