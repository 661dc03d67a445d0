"""`python -m sourcebook`."""

from sourcebook.interfaces.cli import main

main()
