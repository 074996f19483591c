import sys

from ordbench.cli import program

sys.exit(program())
