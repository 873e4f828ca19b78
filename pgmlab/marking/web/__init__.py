"""The marking pages, for any web server. It checks the login and CSRF token, and calls `respond`."""

from pgmlab.marking.web.host import Host, Reply
from pgmlab.marking.web.routes import respond

__all__ = ["Host", "Reply", "respond"]
