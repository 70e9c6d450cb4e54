"""Tournaments: entrants, rounds and standings. They make tables, which know only their id.

A tournament is a few plain rows, and no event log: nobody resumes one from a cursor, and it
changes too seldom to be worth keeping in memory. `lifecycle` has every change to those rows, and
`director` makes the ones that fall due. No result is stored here. `standings` reads them from the
tables, so none can be counted twice, or be lost in a crash.
"""
