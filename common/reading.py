"""The versions of how questions, answers and their files are read. A run keeps to its own."""

FIRST_READING = 1
"""That of the runs which record none.

Signs are no words, `$12` is text, large whole numbers have a tolerance, a number's only separator
is the comma, a table's cell is never a list, every file may be an input, and every language's
questions are read as word problems are.
"""

LATEST_READING = 2
