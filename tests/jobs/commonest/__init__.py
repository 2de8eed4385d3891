"""A whole job in one package: learn the commonest line of a file, ten lines to a round."""
