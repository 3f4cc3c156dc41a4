"""`python -m warppiece`"""

from warppiece._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
