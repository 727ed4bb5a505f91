import sys

from aol_ros.cli.main import main

sys.exit(main())
