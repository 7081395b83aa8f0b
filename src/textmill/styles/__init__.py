"""What `mask` writes in place of a match."""

from textmill.styles.custom import custom
from textmill.styles.encrypted import encrypted
from textmill.styles.hashed import hashed
from textmill.styles.keep import keep
from textmill.styles.label import label
from textmill.styles.numbered import numbered
from textmill.styles.stars import stars
from textmill.styles.style import Style

__all__ = ["Style", "custom", "encrypted", "hashed", "keep", "label", "numbered", "stars"]
