"""Players, apart from any table: their tokens, their presence and their ratings."""
