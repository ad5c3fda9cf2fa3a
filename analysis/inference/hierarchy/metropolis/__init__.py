"""An exact sampler for likelihoods that jump or have distant peaks, where NUTS fails.

`chains` tunes and runs it. A sweep is `gibbs` and then `random_walk`; `peak_switching` may come before it.
"""
