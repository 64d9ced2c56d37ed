import os
import sys

from card_experiments.cli import main

# `python -m` puts the current folder first, where a library's optional import would run a stray file.
if sys.path[0] == os.getcwd():
    del sys.path[0]
sys.exit(main())
