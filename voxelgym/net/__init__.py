"""Multiplayer over websockets: an authoritative server, its clients, and spectators of a training run.

Server side:
    server: the real-time loop of `voxelgym serve`.
    match: one world stepped at a fixed rate, by people and a policy. Local play uses it too.
    listener: accepts clients, checks tokens, assigns seats and limits rates.
    connection: one connected client.
    remote_input: a client's input buffer, applied to its player.
    replication: builds the delta-compressed frames that a client is sent.
    broadcast: `BroadcastWorld`, which streams one world of a training env to spectators.

Client side:
    client: joins a server, and gives the window something to draw.
    client_prediction: client-side prediction and server reconciliation.
    client_prediction_kernel: the compiled movement step that prediction runs.
    replica: rebuilds the server's world from frames.
    jitter_buffer: delays and interpolates the other entities.

Both sides:
    messages, wire: the protocol's messages, and their encoding as bytes.
    transport, addresses: the websocket and its thread; hosts, ports and tokens.
    entity_sync, edit_sync, chunk_sync, task_sync: the sender and receiver of each kind of state.
    borders: the places that a client accepts, in each dimension.
    delta_fields: delta compression of the fields of entities, players and containers.
"""
