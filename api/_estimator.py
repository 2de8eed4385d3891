"""Pickled estimators of f624811 name this module, so it is their way into the migration."""

from progsmith.jobs.migration import estimator_class

SequenceClassifier = estimator_class()
