"""The team's live view, in a terminal."""

from collections.abc import Callable

from harnessc.team.conversation import Team
from harnessc.team.view.app import TeamApp

__all__ = ["TeamApp", "watch"]


def watch(open_team: Callable[..., Team], folder: str, *, resume: str = "", prompt: str = "", notice: str = "") -> None:
    """Returns when the user has quit and every agent has ended. `prompt` is sent at once.

    `notice` stays visible, and keeps the view in `folder`: a demo's script must never run in a real project.
    """
    app = TeamApp(open_team, folder, resume=resume, prompt=prompt, notice=notice)
    try:
        app.run()
    finally:
        app.session.close()
