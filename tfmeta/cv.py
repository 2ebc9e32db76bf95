"""`python -m tfmeta.cv` is `tfmeta cv`."""

import sys

from tfmeta.cli.main import main

if __name__ == "__main__":
    main(["cv", *sys.argv[1:]])
