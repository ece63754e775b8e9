"""What was said in a channel, and the indexes that find it."""
