"""Each kernel's slow, obvious twin."""

from tests.oracles.entities import *  # noqa: F403
from tests.oracles.keywords import *  # noqa: F403
from tests.oracles.spans import *  # noqa: F403
from tests.oracles.templates import *  # noqa: F403
from tests.oracles.tweets import *  # noqa: F403
