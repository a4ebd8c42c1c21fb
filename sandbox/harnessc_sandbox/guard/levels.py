"""What the autonomy levels need to know of commands: which only read, which destroy, and which loosen the policy."""

import re
from collections.abc import Sequence

from harnessc_sandbox.shell.arguments import GIT_VALUES, YES, is_option, matches, program_of, split_options

_CAREFUL = """
git commit|git push|git reset --hard|git clean -f|git branch -D|git branch -d -f|git stash drop|git stash clear
git checkout -f|git checkout .|git switch --discard-changes|git switch -f|git filter-branch|git filter-repo
git reflog expire|git update-ref -d|git worktree remove -f|rm -r|find -delete|shred|mkfs|wipefs|fdisk|sudo|doas|su
chmod -R|chown -R|rsync --delete|crontab -r|shutdown|reboot|poweroff|dropdb|docker system prune|docker volume rm
docker volume prune|docker compose down -v|docker push|kubectl delete|helm uninstall|terraform destroy|terraform apply
npm publish|pnpm publish|yarn publish|cargo publish|uv publish|twine upload|gh pr merge|gh repo delete|gh release delete
aws s3 rm|aws s3 rb|gh release create|rimraf|git stash -u|git stash --include-untracked|git remote set-url
harnessc track ship|harnessc track land|harnessc track share|harnessc track revert|harnessc fleet run
"""
_LOOSENING = """
harnessc clean|harnessc init|harnessc import|harnessc add|harnessc remove|harnessc sync|harnessc approve
harnessc emit --force|harnessc emit --global|harnessc policy approve|harnessc policy git-hook|harnessc exec --approve
harnessc track confirm|harnessc track except|harnessc track repin|harnessc audit forget|harnessc code configure
harnessc track spend
"""
_READING = """
cat head tail less more ls tree wc grep egrep fgrep rg ag fd find echo printf pwd cd pushd popd which type whoami
id date uname hostname stat file du df diff cmp comm sort cut tr nl tac rev column paste jq basename dirname
realpath readlink test [ true false : sleep ps printenv env seq read od xxd hexdump md5sum sha1sum sha256sum shasum
strings sed awk uniq set exit xargs timeout time command nice sh bash zsh dash eval
"""
_READING_GIT = """
status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base show-ref
"""
_LISTING_GIT = (
    r"(?:branch|tag|remote|reflog)(?: (?:-[arvl]+|--(?:list|show-current|all)))*"
    r"|(?:stash|worktree) list|config --(?:get|list)\b.*"
)
_READING_HARNESSC = ("check", "diff", "list", "targets", "explain", "lint", "packs", "schema", "capabilities", "--help")
_READING_ACTIONS = """
policy explain|audit verify|memory search|code map|code deps|code tests|track status|track list|track next|track board
track changes|track report|fleet status|status
"""


def _matching(rules: str, words: Sequence[str], least: int) -> str:
    program = program_of(words[0])
    found = (rule for rule in re.split(r"[|\n]", rules.strip()) if rule.partition(" ")[0] == program)
    return next((rule for rule in found if matches(rule.split(), words) >= (least if "-" not in rule else YES)), "")


def careful_about(words: Sequence[str]) -> str:
    """The kind of command, if `standard` asks before it."""
    program = program_of(words[0])
    if program == "git":
        command = split_options(words[1:], GIT_VALUES, stop_early=True)[1]
        is_unstaging = {"--staged", "-S"} & {*command} and not {"--worktree", "-W"} & {*command}
        if (command[:1] == ["restore"] and not is_unstaging) or (command[:1] == ["checkout"] and "--" in command):
            return f"git {command[0]} of files"
        if command[:1] in (["checkout"], ["stash"], ["reflog"]):  # A computed word there is a name.
            return _matching(_CAREFUL, words, YES)
    if program.startswith("mkfs.") or (
        program == "dd" and any(word.startswith("of=") and word != "of=/dev/null" for word in words)
    ):
        return program
    options = words[: words.index("--")] if "--" in words else words
    is_idle = program not in ("sudo", "doas", "su") and not {"--help", "--dry-run"}.isdisjoint(options)
    return "" if is_idle else _matching(_CAREFUL, words, YES - (program == "git"))


def loosens(words: Sequence[str]) -> bool:
    """Whether it would change the policy, take the guard away, or approve for a person."""
    program = program_of(words[0]).partition("@")[0]
    if program == "git":
        is_setting = any("core.hookspath" in word.lower() and " " not in word for word in words)
        return is_setting and not {"--get", "grep", "log"} & {*words} and words[-1].lower() != "core.hookspath"
    if program != "harnessc" or (words[-1] in ("--help", "-h", "--dry-run") and "--" not in words):
        return False
    return any(matches(rule.split(), ["harnessc", *words[1:]]) for rule in re.split(r"[|\n]", _LOOSENING.strip()))


def only_reads(words: Sequence[str]) -> bool:
    """Its redirects, the files that it is told to write, and the commands that it starts are judged apart."""
    program, rest = program_of(words[0]), words[1:]
    text = " ".join(rest)
    if "/" in words[0] and not words[0].startswith(("/usr/bin/", "/bin/")):
        return False
    if program == "git":
        command = split_options(rest, GIT_VALUES, stop_early=True)[1]
        if any(word.startswith(("-O", "--open-files", "--ext-diff")) for word in command):
            return False
        return not command or command[0] in _READING_GIT.split() or bool(re.fullmatch(_LISTING_GIT, " ".join(command)))
    if program == "harnessc":
        return "".join(rest[:1]) in _READING_HARNESSC or any(
            [*rest[: len(one.split())]] == one.split() for one in re.split(r"[|\n]", _READING_ACTIONS.strip())
        )
    writing = {
        "awk": r"system|getline|print.*[>|]|-f|inplace",
        "sed": r"(?:^|[\s;{}/\d$])[gp]*[wWe](?:\s|$)|[\d$;{][wW]|(?:^| )-f|\0",
        "find": r"-delete|-fp|-fls",
        "fd": r"(?:^| )(?:-[xX]|--exec)",
        "rg": r"--pre\b",
        "xxd": r"(?:^| )-r",
        "tree": r"(?:^| )-o",
        "date": r"(?:^| )(?:-s|--set)",
        "sort": r"--compress",
    }
    if program in ("uniq", "xxd") and len([word for word in rest if not (is_option(word) or word.isdigit())]) > 1:
        return False
    is_listing = re.match(
        r"(?:pip|npm|pnpm) (?:list|ls|show|view)\b|gh \w+ (?:view|list|diff|status|checks)\b", f"{program} {text}"
    )
    return (
        bool(is_listing)
        or text == "--version"
        or f"{program} {text}" in ("node -v", "npm -v", "go version")
        or (program in _READING.split() and not re.search(writing.get(program, "(?!)"), text))
    )
