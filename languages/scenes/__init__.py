"""Questions about scenes of objects with attributes and relations, as in CLEVR."""
