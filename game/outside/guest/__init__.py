"""What runs beside a game, in its own process. It must not import Numba or OpenCV."""
