"""Tables as people save them: their headers, names and numbers."""
