"""Train graphs of sequence rules: the batches, the folds, and the kernels that run them."""
