"""Advisory locks between processes. The system drops them when their holder dies, so none is ever left behind."""

import errno
import fcntl


def lock(descriptor: int, *, wait: bool) -> bool:
    """Lock an open file until it is closed. Returns False if another process holds it and `wait` is False."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):  # some cluster file systems have none
            raise
    return True
