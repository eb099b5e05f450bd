"""Alert rules: what they say, how likely they are to be met, and how well that is forecast."""
