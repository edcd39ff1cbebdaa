"""Only what gives the same numbers sooner: compiled graphs, the fast path, the second core."""
