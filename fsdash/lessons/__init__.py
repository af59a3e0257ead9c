"""Short lessons, computed by the product's own code."""
