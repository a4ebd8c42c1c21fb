"""File-per-tenant hybrid memory."""
