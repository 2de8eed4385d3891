"""Questions about bar, pie, line and dot-line charts, answered from their pixels."""
