"""Code that runs beside the student's function. It is sent as source, and holds no answer."""
