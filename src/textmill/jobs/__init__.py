"""Jobs: Arrow arrays in, arrays out. A job is picklable and knows nothing of engines."""
