"""Tables with the links between them, from a database or from files, and the SQL that reads them."""
