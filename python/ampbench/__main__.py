"""`python -m ampbench`, for an environment whose commands are not on PATH."""

from .launch import main

main()
