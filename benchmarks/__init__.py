"""Benchmarks beside the fastest peers. Each module rewrites its page in docs/benchmarks."""
