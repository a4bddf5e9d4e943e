import sys

from gitloop.cli import main

sys.exit(main())
