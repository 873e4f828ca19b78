"""The account's own limits (`ulimit`), which must leave a run all that its assignment allows."""

from pgmlab.limits import MB, Limits

LIBRARIES_MB = 1024  # in memory before a student's code starts


def too_low_for(limits: Limits) -> str:
    """Why right code could fail on this account, or "" if it has room."""
    import resource  # Windows has none

    memory = limits.memory_mb + LIBRARIES_MB
    # A run sets its own data and file limits, up to the hard ones. It inherits the others.
    data, files = (resource.getrlimit(k)[1] for k in (resource.RLIMIT_DATA, resource.RLIMIT_FSIZE))
    space, time = (resource.getrlimit(k)[0] for k in (resource.RLIMIT_AS, resource.RLIMIT_CPU))
    for option, ceiling, needed, unit, setting in (
        ("-d", data, memory * MB, "MB", "memory_mb"),
        ("-v", space, memory * MB, "MB", "memory_mb"),
        ("-f", files, limits.written_mb * MB, "MB", "written_mb"),
        ("-t", time, 2 * limits.notebook_seconds, "seconds", "notebook_seconds"),
    ):
        if ceiling != resource.RLIM_INFINITY and ceiling < needed:
            scale = MB if unit == "MB" else 1
            return (
                f"`ulimit {option}` allows {ceiling / scale:g} {unit} here, and this assignment "
                f"needs {needed / scale:g}, or right code could fail. Raise that limit, or lower "
                f"the assignment's `{setting}`."
            )
    return ""
