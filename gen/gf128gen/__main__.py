import sys

from gf128gen.cli.main import main

sys.exit(main())
