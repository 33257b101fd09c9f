"""The server's side of one connected client: reads its inputs and sends it frames, on the game's thread."""

from voxelgym.batch.batch import Batch
from voxelgym.net.messages import NO_SEAT, Follow, Input, Request, Seen
from voxelgym.net.remote_input import RemoteInput
from voxelgym.net.replication import Replicator, WorldFrame
from voxelgym.net.transport import Transport
from voxelgym.net.wire import ProtocolError

_MAX_BACKLOG = 1 << 16  # unsent bytes: stops a client that acknowledges messages without reading them


class Connection:
    """One client. `name` is its address, `seat` its player or NO_SEAT, and `distance` its view distance in blocks."""

    def __init__(self, transport: Transport, name: str, seat: int, distance: int) -> None:
        self.transport, self.name, self.seat = transport, name, seat
        self.remote_input: RemoteInput | None = None  # None until its first input: the policy plays the seat until then
        self._replicator = Replicator(max(seat, 0), seat != NO_SEAT, distance)

    def read(self, batch: Batch) -> None:
        """Handle the messages that the client has sent, and disconnect it if one breaks the protocol."""
        try:
            for message in self.transport.receive():
                if isinstance(message, Seen):
                    self._replicator.acknowledge(message.count)
                elif isinstance(message, Follow):
                    self._replicator.followed = message.player
                elif isinstance(message, Input | Request):
                    self.remote_input = self.remote_input or RemoteInput(batch, self.seat)
                    self.remote_input.enqueue(message)
        except ProtocolError as error:
            self.transport.close(str(error))

    @property
    def is_ready(self) -> bool:
        """Whether the client is connected, and is keeping up well enough to be sent another frame."""
        return not self.transport.closed and self._replicator.has_room and self.transport.backlog < _MAX_BACKLOG

    def send_frame(self, world_frame: WorldFrame, frame_seconds: float) -> None:
        """Send the messages that bring the client up to `world_frame`. `frame_seconds` is the time between frames."""
        acks = self.remote_input.take_acks() if self.remote_input else (0, 0)
        for message in self._replicator.messages(world_frame, frame_seconds, *acks):
            self._replicator.note_sent(self.transport.send(message))
