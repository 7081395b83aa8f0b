"""A file for each finder: what to look for, and its public constructor."""
