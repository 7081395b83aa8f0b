"""The platforms that get a wheel, and the variants of the code that each wheel holds."""

from typing import NamedTuple


class Variant(NamedTuple):
    processor: str
    #: The LLVM intrinsic that looks bytes up in a table of 16, and how many it takes at once.
    shuffle: str
    shuffle_width: int
    features: str = ""


class Platform(NamedTuple):
    triple: str
    wheel_tag: str
    #: By the names that `textmill.kernels.native.variant` gives.
    variants: dict[str, Variant]


# The baseline is PyArrow's own: SSE 4.2.
_X86 = {
    "baseline": Variant("x86-64-v2", "llvm.x86.ssse3.pshuf.b.128", 16),
    "avx2": Variant("x86-64-v3", "llvm.x86.avx2.pshuf.b", 32),
    "avx512": Variant("x86-64-v4", "llvm.x86.avx512.pshuf.b.512", 64, "-prefer-256-bit"),
}
_ARM = {"baseline": Variant("generic", "llvm.aarch64.neon.tbl1.v16i8", 16)}

PLATFORMS = {
    "linux-x86_64": Platform("x86_64-unknown-linux-gnu", "manylinux2014_x86_64", _X86),
    "linux-aarch64": Platform("aarch64-unknown-linux-gnu", "manylinux2014_aarch64", _ARM),
    "darwin-arm64": Platform("arm64-apple-macosx11.0.0", "macosx_11_0_arm64", _ARM),
    "darwin-x86_64": Platform("x86_64-apple-macosx11.0.0", "macosx_11_0_x86_64", _X86),
    "windows-amd64": Platform("x86_64-pc-windows-msvc", "win_amd64", _X86),
}
