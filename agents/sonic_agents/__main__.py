import sys

from sonic_agents.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
