"""The `collision-lab` command, without the viewer."""

import sys

from collision_lab import _native


def main() -> None:
    """Runs the command on the process's arguments, and exits with its status."""
    # -P keeps the working folder out of the module path of a sweep's workers.
    sys.exit(_native.main([sys.executable, "-P", "-m", "collision_lab"], sys.argv[1:]))


if __name__ == "__main__":
    main()
