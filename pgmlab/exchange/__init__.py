"""nbgrader's exchange buttons, under the names that a course's configuration gives them."""
