"""What reaches both accounts and tables: the operator's actions, and erasing a player."""
