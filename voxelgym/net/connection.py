"""One connected client, as the game's thread deals with it."""

from voxelgym.batch.batch import Batch
from voxelgym.net.messages import NO_SEAT, Follow, Input, Request, Seen
from voxelgym.net.remote_input import RemoteInput
from voxelgym.net.replication import Feed, WorldFrame
from voxelgym.net.transport import Transport
from voxelgym.net.wire import ProtocolError

_MOST_BACKLOG = 1 << 16  # bytes, for a client that says it has seen what it has not read


class Connection:
    def __init__(self, link: Transport, name: str, seat: int, distance: int) -> None:
        self.link, self.name, self.seat = link, name, seat
        self.driver: RemoteInput | None = None  # from its first input on; until then the policy keeps the seat warm
        self._feed = Feed(max(seat, 0), seat != NO_SEAT, distance)

    def read(self, batch: Batch) -> None:
        """Takes in what it has sent, or hangs up on it."""
        try:
            for message in self.link.receive():
                if isinstance(message, Seen):
                    self._feed.note_seen(message.count)
                elif isinstance(message, Follow):
                    self._feed.followed = message.player
                elif isinstance(message, Input | Request):
                    self.driver = self.driver or RemoteInput(batch, self.seat)
                    self.driver.take(message)
        except ProtocolError as error:
            self.link.close(str(error))

    @property
    def is_ready(self) -> bool:
        """For another frame."""
        return not self.link.closed and self._feed.has_room and self.link.backlog < _MOST_BACKLOG

    def show(self, moment: WorldFrame, frame_seconds: float) -> None:
        receipt = self.driver.take_receipt() if self.driver else (0, 0)
        for message in self._feed.messages(moment, frame_seconds, *receipt):
            self._feed.note_sent(self.link.send(message))
