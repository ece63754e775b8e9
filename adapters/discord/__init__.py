"""Discord: the live platform, and its exports."""
