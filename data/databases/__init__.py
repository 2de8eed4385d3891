"""Tables with the links between them, from a database or files, and the SQL that reads them."""
