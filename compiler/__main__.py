"""python -m compiler: compile a checkout's kernels, or build the wheels."""

import argparse
import os
import sys
from pathlib import Path

from compiler import building, store
from compiler.targets import PLATFORMS


def kernels(modules: list[str], variant: str | None) -> None:
    """Compile what a checkout loads: a library for each module that has been edited."""
    targets = [target for target in building.every_variant(store.HOST) if variant in (None, target[1])]
    building.compile_modules(modules or store.modules(), targets, separately=True)


def libraries(platform: str, folder: Path) -> None:
    """Write the libraries that one platform's wheel holds."""
    building.write_libraries(platform, folder.absolute())


def wheels(platforms: list[str], folder: Path) -> None:
    """Build a wheel for each platform."""
    from hatchling.builders.wheel import WheelBuilder

    platforms = platforms or list(PLATFORMS)
    building.compile_modules(
        store.modules(), [each for name in platforms for each in building.every_variant(name)]
    )
    for platform in platforms:
        os.environ["TEXTMILL_PLATFORM"] = platform
        print(*WheelBuilder(str(store.ROOT)).build(directory=str(folder.absolute()), versions=["standard"]))


def main() -> None:
    parser = argparse.ArgumentParser("python -m compiler")
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for command in kernels, libraries, wheels:
        parsers[command.__name__] = commands.add_parser(command.__name__, help=command.__doc__)
        parsers[command.__name__].set_defaults(command=command)
    parsers["kernels"].add_argument("modules", nargs="*", help="by default, all")
    parsers["kernels"].add_argument("--variant", choices=PLATFORMS["linux-x86_64"].variants)
    parsers["libraries"].add_argument("folder", type=Path)
    parsers["libraries"].add_argument("--platform", default=store.HOST)
    parsers["wheels"].add_argument("platforms", nargs="*", help=f"by default, all: {', '.join(PLATFORMS)}")
    parsers["wheels"].add_argument("--folder", type=Path, default=store.ROOT / "dist")
    options = vars(parser.parse_args())
    try:
        options.pop("command")(**options)
    except building.BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
