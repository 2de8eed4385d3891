"""`python -m progsmith` is the `progsmith` command."""

from progsmith.cli.entry import main

if __name__ == "__main__":
    main()
