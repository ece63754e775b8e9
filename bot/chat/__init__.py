"""What Lore does on a chat platform: enrolling channels, taking posts in, syncing and replying."""
