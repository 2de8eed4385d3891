"""Made-up charts, and three libraries that draw them."""
