"""The jobs: a package for each way of learning, behind one `Job` class. Private."""
