"""The public benchmarks that `loaders/` describes, and the demo's data."""
