"""Running other people's bots: from a name on the command line to moves. Private."""
