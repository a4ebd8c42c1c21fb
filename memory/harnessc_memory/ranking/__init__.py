"""From a query to hits: what it asks, how well words and meaning fit, and what a conversation adds."""
