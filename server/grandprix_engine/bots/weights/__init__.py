"""The networks, for each number of cars in the race. scripts/train writes them.

`moves` is the expert's, and scores a move. `chances` gives the log-odds of first place.
"""
