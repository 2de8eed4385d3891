"""Make the data that the run `pretrained` learns from."""
