"""From labelled recordings to a problem of the derivation search for each behaviour."""
