"""Write programs from the root down, with a lexicon and the predictor, and then mutate them."""
