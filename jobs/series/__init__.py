"""Learn classifiers of time series: arrays, sensor tables and poses."""
