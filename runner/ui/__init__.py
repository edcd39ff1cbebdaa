"""What people see: the console, the window and the plots."""
