"""Find the elements of a chart in its picture."""
