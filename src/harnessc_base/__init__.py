"""What every harnessc package needs: errors, a secret scanner, a safe writer and a file lock."""

__version__ = "0.2.0"
