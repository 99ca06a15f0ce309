"""The libraries' sources, from Debian."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import debian_sources

from gf128gen.errors import Gf128Error
from gf128gen.toolchain import BuildError, run_tool

_PACKAGES = ("apt", "dpkg-dev")


@dataclass(frozen=True)
class Source:
    folder: Path

    @property
    def version(self) -> str:
        """Debian's, from the first line of its changelog."""
        return (self.folder / "debian" / "changelog").read_text(errors="replace").split()[1].strip("()")


def fetch(package: str, release: str | None) -> Source:
    """From the given release of Debian, or else from the machine's own."""
    if release is None:
        return Source(debian_sources.fetch(package))
    folder = debian_sources.cache_folder() / release / package
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            try:
                _download(package, release, Path(work)).rename(folder)
            except BuildError as error:
                way_out = f"Unpack the source package {package} of Debian {release} as {folder}."
                raise Gf128Error(f"{error}\n{way_out}") from None
    return Source(folder)


def _download(package: str, release: str, work: Path) -> Path:
    listing = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirror = next(iter(run_tool(listing, _PACKAGES).split()), None)
    if mirror is None:
        raise BuildError("apt knows no Debian mirror. On Debian, `sudo apt-get update` mends that.")
    (work / "lists" / "partial").mkdir(parents=True)
    (work / "sources.list").write_text(f"deb-src {mirror} {release} main\n")
    apt = [
        "env",
        "-C",
        str(work),
        "apt-get",
        "-qq",
        f"-oDir::Cache={work}",
        f"-oDir::State::Lists={work}/lists",
    ]
    apt += [f"-oDir::Etc::SourceList={work}/sources.list", "-oDir::Etc::SourceParts=-"]
    run_tool([*apt, "update"], _PACKAGES)
    run_tool([*apt, "source", "--download-only", package], _PACKAGES)
    run_tool(["dpkg-source", "--extract", next(work.glob("*.dsc")), work / "source"], _PACKAGES)
    return work / "source"
