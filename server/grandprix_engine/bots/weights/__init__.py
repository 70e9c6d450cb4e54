"""The expert's weights, for each number of cars in the race. scripts/train writes them."""
