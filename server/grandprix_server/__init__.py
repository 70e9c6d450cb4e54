"""The server behind the `grandprix-server` command. Every module here is private."""

import os

# gRPC's own log lines aren't JSON. It reads this when it is first imported.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
