"""The matchers that finders and verbs are made of, and what they return."""
