"""Random forests and the models that they are compared with; see docs/methods/prediction.md."""
