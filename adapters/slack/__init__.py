"""Slack: its live API and its exports."""
