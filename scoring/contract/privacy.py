"""What a figure about a group of patients must not give away."""

# No figure is given that rests on fewer patients than this. The views have the same number in
# nightrounds.smallest_cell(), and a test holds the two together.
SMALLEST_CELL = 11
