"""How a log is kept. It knows no game.

A log is a list of rows, one for each command, and each row holds that command's events. A kind of
log subclasses three classes: `LiveLog` decides commands and folds rows, `LogCache` keeps logs in
memory and in step with the store, and `Scheduler` acts when something falls due.
"""
