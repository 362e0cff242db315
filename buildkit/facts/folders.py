"""The typed folders that file rules start from."""

from typing import NamedTuple


class Folder(NamedTuple):
    path: str  # words in braces stand for the parts that differ between distros
    macro: str


# The interpreter's version is not known until the build.
RPM_PYTHON = "lib*/python3.*/site-packages"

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
    "pythondir": Folder("/usr/{python}", f"%{{_prefix}}/{RPM_PYTHON}"),
}

# Those that a build system has an option for, and that a project may therefore move.
MOVABLE_FOLDERS = frozenset(FOLDERS) - {"root", "prefix", "docdir", "unitdir", "pythondir"}

# Folders that belong to the distro or to a well-known package, below each typed folder. No rpm of
# ours may own one.
SYSTEM_FOLDERS = {
    "root": "bin boot dev lib lib/firmware lib/modprobe.d lib/systemd lib/systemd/system "
    "lib/sysusers.d lib/tmpfiles.d lib/udev lib/udev/hwdb.d lib/udev/rules.d lib64 opt run sbin "
    "srv tmp",
    "prefix": "games lib lib/binfmt.d lib/cmake lib/dracut lib/dracut/dracut.conf.d "
    "lib/dracut/modules.d lib/environment.d lib/firmware lib/modprobe.d lib/modules-load.d "
    "lib/pkgconfig lib/python3 lib/rpm lib/rpm/macros.d lib/sysctl.d lib/systemd "
    "lib/systemd/*-generators lib/systemd/*-preset lib/systemd/network lib/systemd/system "
    "lib/systemd/user lib/sysusers.d lib/tmpfiles.d lib/udev lib/udev/hwdb.d lib/udev/rules.d "
    "local local/bin local/include local/lib local/sbin local/share src",
    "libdir": "alsa-lib cmake dri engines-* gio gio/modules girepository-1.0 gstreamer-1.0 "
    "ossl-modules pkgconfig security",
    "includedir": "gstreamer-1.0 gstreamer-1.0/gst linux sys",
    "datadir": "aclocal applications bash-completion bash-completion/completions cmake dbus-1 "
    "dbus-1/* devhelp devhelp/books fish fish/vendor_*.d fonts fonts/opentype fonts/truetype gdb "
    "gdb/auto-load gettext gettext/its gir-1.0 glib-2.0 glib-2.0/schemas gstreamer-1.0 "
    "gstreamer-1.0/presets gtk-doc gtk-doc/html icons icons/hicolor icons/hicolor/* "
    "icons/hicolor/*/* installed-tests java licenses lintian lintian/overrides metainfo mime "
    "mime/packages misc pixmaps pkgconfig polkit-1 polkit-1/* vala vala/vapi vim vim/vimfiles "
    "vim/vimfiles/* vulkan vulkan/*.d zsh zsh/site-functions zsh/vendor-completions",
    "libexecdir": "installed-tests",
    "mandir": "* */man*",
    "localedir": "* */LC_MESSAGES",
    "sysconfdir": "OpenCL OpenCL/vendors apparmor.d bash_completion.d cron.* dbus-1 dbus-1/* "
    "default init.d ld.so.conf.d logrotate.d modprobe.d modules-load.d pam.d profile.d security "
    "security/limits.d sudoers.d sysconfig sysctl.d systemd systemd/system systemd/user "
    "sysusers.d tmpfiles.d udev udev/rules.d xdg xdg/autostart",
    "localstatedir": "cache lib log run spool tmp",
    "unitdir": "*.target.wants",
}
