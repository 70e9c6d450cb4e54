"""The operations, once, and the two transports over them.

A call enters through `grpc_port` or `web_port`, passes the `gate`, and is served by the method of
the same name in `player_service`, `table_service` or `game_service`.
"""
