"""Shell commands that make a package's users and groups, alike in both formats."""

from buildkit.model.project import Package


def own_users(package: Package) -> list[str]:
    """They are never removed: files may be left that a later user of that number would own."""
    groups = dict.fromkeys([*package.groups, *(user.name for user in package.users)])
    commands = [f"getent group {name} >/dev/null || groupadd --system {name}" for name in groups]
    for name, home, others in package.users:
        commands.append(
            f"getent passwd {name} >/dev/null || useradd --system --gid {name} "
            f"--home-dir {home} --no-create-home --shell /usr/sbin/nologin {name}"
        )
        if others:
            commands.append(f"usermod --append --groups {','.join(others)} {name}")
    return commands


def shipped_users(package: Package) -> list[str]:
    if not package.below("sysusers.d"):
        return []
    return [f"systemd-sysusers{named_files(package, 'sysusers.d')}"]


def named_files(package: Package, folder: str) -> str:
    """As arguments. With none, which is all that a glob allows, systemd's tools read every file."""
    rules = package.below(folder)
    if all(rule.when.always and not rule.value.widened.is_glob for rule in rules):
        return "".join(f" {rule.value.name}" for rule in rules)
    return ""
