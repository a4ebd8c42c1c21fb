"""A Lead and its teammates, whose limits are held by their tools and the guard."""
