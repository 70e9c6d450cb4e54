"""A table's life around the engine: seats, deadlines, bots' turns and feeds.

`table`, `lobby` and `log` are the state. `seating`, `racing` and `closing` are the commands,
pure functions that write a `change`. `live` runs them against the store, and `views` is what
viewers get.
"""
