import sys

from pip._internal.cli.main import main  # type: ignore[import-not-found, unused-ignore]

sys.exit(main())
