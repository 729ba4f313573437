"""unbend beside its peers: time, peak memory and quality, in one run. See docs/benchmarks.md."""
