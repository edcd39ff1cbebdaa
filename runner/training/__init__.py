"""What goes on around a training loop: its limits, its environments and its logs."""
