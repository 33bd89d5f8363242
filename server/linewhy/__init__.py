"""Why did this line change? A local memory of what coding agents did, and why."""

__version__ = "0.1.0"
