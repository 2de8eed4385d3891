"""The one reader of tables: `Table(read_head(path))`, whose `column` gives a typed `Column`."""
