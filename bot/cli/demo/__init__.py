"""`lore demo`. The team and everything it says are fictional."""
