"""How work and feedback travel: nbgrader's exchange, and the files of learning platforms."""
