"""Score against k, cutoff rules, comparison, stability and embeddings."""
