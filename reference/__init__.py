"""The oracles: plain Python that defines what every backend must compute."""
