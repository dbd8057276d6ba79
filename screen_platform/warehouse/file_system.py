"""What Linux can do for a large file: copy it without reading it, and tell who has it open."""

import os
import shutil
import signal
import sys
from pathlib import Path

LOCAL_FILE_SYSTEMS = {"ext2", "ext3", "ext4", "xfs", "zfs", "f2fs", "tmpfs"}
"""Others may grant a lease on a file that is open on another machine."""
MOUNTS = Path("/proc/self/mountinfo")
NFS_SERVER = Path("/proc/fs/nfsd/versions")


def clone(source: Path, target: Path) -> None:
    """Shares the blocks where the file system has reflinks; on a share, the server copies."""
    try:
        with source.open("rb") as original, target.open("wb") as copy:
            while os.copy_file_range(original.fileno(), copy.fileno(), 2**30):
                pass
        if target.stat().st_size == source.stat().st_size:
            return
    except (AttributeError, OSError):
        pass
    shutil.copyfile(source, target)


def knows_its_readers(folder: Path) -> bool:
    """A client of NFS 3 reads a file without the server's holding it open."""
    if not MOUNTS.exists() or NFS_SERVER.exists():
        return False
    device = folder.stat().st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    mounts = (line.split() for line in MOUNTS.read_text(errors="replace").splitlines())
    return any(
        fields[2] == number and fields[fields.index("-") + 1] in LOCAL_FILE_SYSTEMS
        for fields in mounts
    )


def is_unused(path: Path) -> bool:
    """True only if it is certain that no process has the file open, and it has no second name."""
    if sys.platform != "linux" or not knows_its_readers(path.parent):
        return False
    import fcntl

    try:
        with path.open("rb") as file:
            # Whoever opens the file during the lease signals us, and SIGIO would end this process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            # Granted only to the one that has the file open. It ends as the file is closed.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            return os.fstat(file.fileno()).st_nlink == 1
    except OSError:
        return False
