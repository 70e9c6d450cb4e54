"""The race in a terminal. It holds no rules: it draws the view and offers the legal moves."""
