# Rendered by buildkit from buildkit.toml. Edit that file, then run: buildkit render
name: packages

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  package:

    name: ${{ matrix.target }}-${{ matrix.arch }}-${{ matrix.profile }}
    runs-on: "ubuntu-24.04"
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: "ubuntu", arch: "x86_64", profile: "release"}
          - {target: "ubuntu", arch: "x86_64", profile: "ci"}
          - {target: "ubuntu", arch: "aarch64", profile: "release"}
          - {target: "ubuntu", arch: "aarch64", profile: "ci"}
          - {target: "ubuntu", arch: "armv7l", profile: "release"}
          - {target: "ubuntu", arch: "armv7l", profile: "ci"}
          - {target: "tizen", arch: "x86_64", profile: "release"}
          - {target: "tizen", arch: "x86_64", profile: "ci"}
          - {target: "tizen", arch: "aarch64", profile: "release"}
          - {target: "tizen", arch: "aarch64", profile: "ci"}
          - {target: "tizen", arch: "armv7l", profile: "release"}
          - {target: "tizen", arch: "armv7l", profile: "ci"}
    env:
      INSTALL: "."

      TARGET: ${{ matrix.target }}
      ARCH: ${{ matrix.arch }}
      PROFILE: ${{ matrix.profile }}
      VARIANT: ${{ matrix.target }}-${{ matrix.arch }}-${{ matrix.profile }}
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: recursive
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/buildkit/ccache
            ~/.cache/buildkit/packages
          key: buildkit-${{ env.VARIANT }}-${{ github.sha }}
          restore-keys: buildkit-${{ env.VARIANT }}-
      - name: Install buildkit and the system packages
        run: |
          pipx install "$INSTALL"
          buildkit doctor --install --target "$TARGET" --arch "$ARCH" --profile "$PROFILE"
      - name: Allow the user namespace that a cross build runs in
        if: matrix.arch != 'x86_64'
        run: sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0

      - name: Build, test and package
        run: buildkit package --frozen --target "$TARGET" --arch "$ARCH" --profile "$PROFILE" --report "$RUNNER_TEMP/report"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.VARIANT }}
          path: dist/${{ env.VARIANT }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ env.VARIANT }}-report
          path: ${{ runner.temp }}/report

  # A release's tag starts it. Earlier releases come from release.url.
  release:
    if: "startsWith(github.ref, 'refs/tags/v')"
    needs: package
    runs-on: "ubuntu-24.04"
    environment: release
    concurrency: release
    env:
      INSTALL: "."

    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - name: Install buildkit and the system packages
        run: |
          pipx install "$INSTALL"
          buildkit doctor --install --all --root clean
          sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
      - name: Import the signing key
        env:
          RELEASE_KEY: ${{ secrets.RELEASE_KEY }}
        run: printenv RELEASE_KEY | gpg --batch --import
      - name: Check that the tag is this version's
        run: test "$(buildkit release --dry-run --json --source-only tizen | jq -r '.tag[0]')" = "$GITHUB_REF_NAME"
      - name: Build, verify and sign
        run: buildkit release --output "$RUNNER_TEMP/releases" --source-only tizen

      - uses: actions/upload-artifact@v4
        with:
          name: releases
          path: ${{ runner.temp }}/releases
