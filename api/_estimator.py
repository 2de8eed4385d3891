"""Where the estimators that release 0.1.0 pickled look for their class."""

from progsmith.jobs.series.estimator import SequenceClassifier

__all__ = ["SequenceClassifier"]
