"""The typed folders that file rules start from."""

from typing import NamedTuple


class Folder(NamedTuple):
    path: str  # `{lib}` and `{units}` stand for the parts that differ between distros
    macro: str


FOLDERS = {
    "root": Folder("", ""),
    "prefix": Folder("/usr", "%{_prefix}"),
    "bindir": Folder("/usr/bin", "%{_bindir}"),
    "sbindir": Folder("/usr/sbin", "%{_sbindir}"),
    "libdir": Folder("/usr/{lib}", "%{_libdir}"),
    "libexecdir": Folder("/usr/libexec", "%{_libexecdir}"),
    "includedir": Folder("/usr/include", "%{_includedir}"),
    "datadir": Folder("/usr/share", "%{_datadir}"),
    "mandir": Folder("/usr/share/man", "%{_mandir}"),
    "infodir": Folder("/usr/share/info", "%{_infodir}"),
    "docdir": Folder("/usr/share/doc", "%{_datadir}/doc"),
    "localedir": Folder("/usr/share/locale", "%{_datadir}/locale"),
    "sysconfdir": Folder("/etc", "%{_sysconfdir}"),
    "localstatedir": Folder("/var", "%{_localstatedir}"),
    "unitdir": Folder("/{units}/systemd/system", "%{_prefix}/lib/systemd/system"),
}

# Those that a build system has an option for, and that a project may therefore move.
MOVABLE_FOLDERS = frozenset(FOLDERS) - {"root", "prefix", "docdir", "unitdir"}

# Folders that belong to the distro, below each typed folder. No rpm of ours may own one.
SYSTEM_FOLDERS = {
    "root": "lib lib/systemd lib/udev lib/udev/rules.d opt run srv",
    "prefix": "lib lib/firmware lib/modules-load.d lib/pkgconfig lib/python3 "
    "lib/python3/dist-packages lib/sysctl.d lib/systemd lib/systemd/user lib/sysusers.d "
    "lib/tmpfiles.d lib/udev lib/udev/rules.d src",
    "libdir": "cmake girepository-1.0 pkgconfig security",
    "datadir": "aclocal applications bash-completion bash-completion/completions dbus-1 dbus-1/* "
    "gir-1.0 gtk-doc gtk-doc/html icons icons/hicolor icons/hicolor/* icons/hicolor/*/* "
    "installed-tests licenses metainfo mime mime/packages pixmaps pkgconfig vala vala/vapi zsh "
    "zsh/site-functions",
    "libexecdir": "installed-tests",
    "mandir": "* */man*",
    "localedir": "* */LC_MESSAGES",
    "sysconfdir": "cron.d dbus-1 dbus-1/* default ld.so.conf.d logrotate.d pam.d profile.d "
    "systemd systemd/system udev udev/rules.d xdg",
    "localstatedir": "cache lib log",
}
