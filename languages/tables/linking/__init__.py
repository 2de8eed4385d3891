"""Find the tables, columns, cells, numbers and periods that a question may mean."""
