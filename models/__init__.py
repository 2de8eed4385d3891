"""The neural parts: the predictor and the sentence embeddings. Private."""
