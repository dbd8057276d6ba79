"""What can be asked for. Distances and linkages have R's names and meanings."""

from typing import Literal

Method = Literal["hierarchical", "diana", "kmeans", "pam", "clara", "kmodes", "mixture"]
Distance = Literal[
    "euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski", "correlation"
]
Linkage = Literal[
    "complete", "single", "average", "mcquitty", "centroid", "median", "ward.D", "ward.D2"
]
Criterion = Literal["elbow", "silhouette", "gap", "calinski_harabasz", "davies_bouldin", "vote"]
Embedding = Literal["pca", "tsne", "umap"]
