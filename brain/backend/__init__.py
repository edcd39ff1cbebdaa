"""What makes it run, and run fast: TensorFlow, compiled graphs, the fast path, a second core."""
