"""Hand out, collect and return through nbgrader's exchange, trusting nothing in it."""
