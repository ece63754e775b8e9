"""Calls to Claude, and their cost. No other folder imports `anthropic`."""
