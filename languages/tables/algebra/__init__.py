"""The queries that programs stand for, and their two back ends: SQL, and NumPy for learning."""
