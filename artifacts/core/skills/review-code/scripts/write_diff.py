"""Write a track's committed changes to FOLDER/review/changes.diff, for a reviewer that cannot run git.

Run it from the project's top: python3 write_diff.py FOLDER, where FOLDER holds the track's documents.
"""

import json
import subprocess
import sys
from pathlib import Path

TRACKS = ".harnessc/tracks"


def git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], input=b"", stdout=subprocess.PIPE, check=True).stdout


def first_commit(track: str) -> str:
    """A track that began before any commit is compared with the empty tree."""
    with Path(TRACKS, track, "ledger.jsonl").open(encoding="utf-8-sig") as ledger:
        commit: str = json.loads(ledger.readline())["payload"]["bases"][""]["commit"]
    return commit or git("hash-object", "-t", "tree", "--stdin").decode().strip()


def write_diff(folder: Path) -> Path:
    options = ["--no-color", "--no-ext-diff", "--relative", "--stat", "--patch", "--unified=10", "--end-of-options"]
    records = [f":(exclude){path}" for path in (TRACKS, folder.as_posix())]
    diff = git("diff", *options, first_commit(folder.name), "HEAD", "--", ".", *records)
    if not diff:
        sys.exit(f"Nothing was committed since {folder.name} began. Commit the work first.")
    path = folder / "review" / "changes.diff"
    path.parent.mkdir(exist_ok=True)
    path.with_name(".gitignore").write_text("*\n")
    path.write_bytes(diff)
    return path


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(write_diff(Path(sys.argv[1])).as_posix())
    except (OSError, ValueError, KeyError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\n\n{__doc__}")
