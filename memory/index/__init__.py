"""What a search holds in RAM, and the embedding that feeds it."""
