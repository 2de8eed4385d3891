"""The neural networks: the predictor, embeddings, discriminators and an LSTM. Private."""
