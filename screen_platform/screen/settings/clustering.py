"""Clusters and embeddings."""

from screen_platform.screen.settings.base import Keys


class ClusteringKeys(Keys):
    pass
