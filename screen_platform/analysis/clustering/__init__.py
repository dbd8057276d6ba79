"""Clusters and embeddings of a samples x features matrix; see docs/methods/clustering.md."""
