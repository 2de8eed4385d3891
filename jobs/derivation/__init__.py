"""What the jobs that use the derivation search share. It is no job itself."""
