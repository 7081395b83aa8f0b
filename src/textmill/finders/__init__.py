"""What to look for. A finder scans a batch of text and returns `Matches`."""
