"""The board on the screen: a lane for each role where they fit, and else one stream."""

from collections.abc import Sequence

from harnessc.team.view import drawing
from harnessc.team.view.board import MAX_ENTRIES, Board, Entry
from harnessc_base.extras import needing

with needing("run"):
    from textual.app import ComposeResult
    from textual.containers import Horizontal, HorizontalGroup, Vertical, VerticalScroll
    from textual.content import Content
    from textual.widgets import Static

MIN_LANE_WIDTH = 40
MAX_NAME_WIDTH = 12
_WELCOME = "Say what you want done, or ask about the project. /resume goes on with a past conversation."


class Line(Static):
    """It is drawn again only when its text has changed."""

    def show(self, content: Content) -> None:
        if not (isinstance(self.content, Content) and content.is_same(self.content)):
            self.update(content)
        self.display = bool(content)


class Row(HorizontalGroup):
    """One entry. A click folds or unfolds it. With a `name_width`, it says whose it is."""

    def __init__(self, board: Board, entry: Entry, name_width: int) -> None:
        super().__init__(classes=entry.kind)
        self.board, self.entry, self._name_width = board, entry, name_width
        self.margin, self.body = Static(classes="margin"), Static(classes="body")
        self._drawn: tuple[int, bool] | None = None

    def compose(self) -> ComposeResult:
        yield from (self.margin, self.body)

    def draw(self) -> None:
        board, entry = self.board, self.entry
        if self._drawn == (entry.version, entry.is_unfolded):
            return
        self._drawn = (entry.version, entry.is_unfolded)
        who = Content()
        if self._name_width:
            who = drawing.name(board, "you" if entry.kind == "user" else entry.agent)
            who = who.truncate(self._name_width, ellipsis=True, pad=True) + " "
        is_card = entry.kind == "card"
        self.margin.styles.width = who.cell_length + 2 * (not is_card)
        self.margin.update(who + drawing.mark(entry, entry.is_unfolded))
        self.body.update(drawing.body(board, entry, entry.is_unfolded))
        self.body.border_title = drawing.card_title(board, entry) if is_card else None
        self.set_classes([entry.kind, entry.state, "unfolded" if entry.is_unfolded else "folded"])

    def on_click(self) -> None:
        if not self.screen.get_selected_text():
            self.entry.is_unfolded = not self.entry.is_unfolded
            self.draw()


class Lane(Vertical):
    """The log of one role, or with none, of all. It follows the end until the user scrolls away."""

    def __init__(self, board: Board, role: str | None) -> None:
        super().__init__(classes="first" if role in (None, board.roles[0]) else "")
        self.board, self.role = board, role
        self.heading, self.note = Line(classes="heading"), Line(classes="note")
        self.rows: dict[tuple[Entry, int], Row] = {}
        self.log_view = VerticalScroll(self.note, can_focus=False)

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.log_view)

    async def show(self, now: float, is_unfolded: bool) -> None:
        board, roles = self.board, [self.role] if self.role else self.board.roles
        lights = Content("   ").join(drawing.light(board, role, now) for role in roles)
        runs_on = board.runs_on.get(self.role or "", "")
        self.heading.show(Content.assemble(lights, "  ", drawing.plain(runs_on, drawing.MUTED)))
        entries = [*board.logs[self.role]] if self.role else board.merged()
        is_cut = len(entries) > MAX_ENTRIES or any(board.counts[role] > MAX_ENTRIES for role in roles)
        is_new = self.has_class("first") and not board.counts
        self.note.show(Content("Earlier entries are not shown." if is_cut else _WELCOME * is_new))
        await self._keep_rows(entries[-MAX_ENTRIES:], is_unfolded)
        self._follow()

    async def _keep_rows(self, entries: list[Entry], is_unfolded: bool) -> None:
        width = 0 if self.role else min(max(map(len, [*self.board.roles, "you"])), MAX_NAME_WIDTH)
        wanted = {(entry, 0 if self.role else entry.order): entry for entry in entries}
        if gone := [self.rows.pop(key) for key in self.rows.keys() - wanted.keys()]:
            await self.log_view.remove_children(gone)
        new = list[Row]()
        for key, entry in wanted.items():
            if key not in self.rows:
                entry.is_unfolded |= is_unfolded
                new.append(self.rows.setdefault(key, Row(self.board, entry, width)))
            elif new:
                await self.log_view.mount_all(new, before=self.rows[key])
                new = []
            self.rows[key].draw()
        if new:
            await self.log_view.mount_all(new)

    def _follow(self) -> None:
        if self.log_view.max_scroll_y and not self.log_view.is_anchored:  # Sooner, a short log would sink to the foot.
            self.log_view.anchor()
        elif not self.log_view.max_scroll_y and self.log_view.is_anchored:
            self.log_view.anchor(False)
            self.log_view.scroll_home(animate=False)


class Lanes(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self.lanes: list[Lane] = []
        self.is_unfolded = False

    async def show(self, board: Board, width: int, now: float) -> None:
        roles: Sequence[str | None] = board.roles if width >= MIN_LANE_WIDTH * len(board.roles) else [None]
        if [(lane.board, lane.role) for lane in self.lanes] != [(board, role) for role in roles]:
            self.lanes = [Lane(board, role) for role in roles]
            await self.remove_children()
            await self.mount_all(self.lanes)
        for lane in self.lanes:
            await lane.show(now, self.is_unfolded)

    def toggle_details(self, board: Board) -> None:
        self.is_unfolded = not self.is_unfolded
        for entry in (entry for log in board.logs.values() for entry in log):
            entry.is_unfolded = self.is_unfolded
