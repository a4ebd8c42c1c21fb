"""Exchange ledgers and plans with teammates, through the branch's upstream."""

import contextlib
from dataclasses import dataclass, field

from harnessc.diagnostics import Diagnostic, HarnesscError
from harnessc.git import Git, GitError
from harnessc.lifecycle import reconciling
from harnessc.lifecycle.engine import Lifecycle
from harnessc.lifecycle.stores import LEDGER
from harnessc.lifecycle.workspace import TRACKS, is_id
from harnessc.teamwork import claims, views, working


@dataclass
class Shared:
    joined: list[str] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)


def share(lifecycle: Lifecycle) -> Shared:
    """Commits the tracks' files, merges the upstream, joins forks and pushes. A conflict is undone and reported."""
    book, result = lifecycle.book, Shared()
    git, folders = Git(book.workspace.root).committing(), [TRACKS, *book.kept_documents()]
    if not git.commit_of("@{upstream}") or git.commit_of("MERGE_HEAD"):
        raise HarnesscError.of(
            "git", "this branch has no upstream, or is in a merge; run `git push -u`, or finish that"
        )
    if book.dry_run:
        return result
    with book.exclusive("merges"):
        working.commit(git, git.changed("HEAD", *folders), "Update tracks")
        git.run("fetch", "--quiet")
        try:
            with contextlib.ExitStack() as stack:  # git rewrites these ledgers, so nobody may add to one meanwhile.
                incoming = git.paths(
                    "diff", "--name-only", "--relative", "HEAD...@{upstream}", "--", f"{TRACKS}/*/{LEDGER}"
                )
                for name in sorted(filter(is_id, {path.split("/")[-2] for path in incoming})):
                    stack.enter_context(book.locked(name))
                git.run("merge", "--quiet", "--no-edit", "--ff", "@{upstream}")
        except GitError:
            if not (clashes := git.paths("diff", "--name-only", "--diff-filter=U")):
                raise
            git.run("merge", "--abort")
            message = "a teammate changed this too; run `git pull --no-rebase`, resolve it, and share again"
            raise HarnesscError(Diagnostic("conflict", message, path) for path in clashes) from None
        for name in book.store.tracks():
            try:
                result.joined += [name] * reconciling.join(book, name)
            except HarnesscError as error:
                result.problems += [found for found in error.diagnostics if found.code != "elsewhere"]
        if not result.problems:
            working.commit(git, git.changed("HEAD", *folders), "Join tracks")
            remote, branch = (git.run("config", f"branch.{git.branch()}.{key}") for key in ("remote", "merge"))
            git.push(remote, git.commit_of(), branch)
        result.problems += views.collisions(claims.live_claims(book))
    return result
