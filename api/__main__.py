"""`python -m progsmith` is the `progsmith` command."""

from progsmith.cli.main import main

if __name__ == "__main__":
    main()
