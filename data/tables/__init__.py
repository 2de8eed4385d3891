"""The one reader of tables: `Table(read_head(path))`."""
