"""What is stored, and how. The logic is shared; `sqlite` and `postgres` only run its SQL."""
