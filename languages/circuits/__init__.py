"""Boolean circuits inside a grammar, as SyGuS files ask for them."""
