"""The operator's reports and transfers, free of the terminal."""
