"""Background work. What is left to do is always in the data folder, so a restart loses none of it."""
