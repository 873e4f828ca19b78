"""The marking pages. Any web server checks the login and CSRF token, then calls `respond`."""

from pgmlab.marking.web.host import Host, Reply
from pgmlab.marking.web.routes import respond

__all__ = ["Host", "Reply", "respond"]
