"""Users' files: the one table reader, and the formats that are built on it. Private."""
