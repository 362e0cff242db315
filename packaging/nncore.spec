# Rendered by buildkit from buildkit.toml. Edit that file, then run: buildkit render

# Choose a profile with --define 'build_profile <name>'. The default is release.
%if "%{?unit_test}" == "1" && "%{?build_profile}" == ""
%global build_profile ci
%endif
%if "%{?build_profile}" == ""
%global build_profile release
%endif
%if "%{?unit_test}" != "" && "%{?unit_test}" != "0" && "%{?unit_test} %{build_profile}" != "1 ci"
%{error:unit_test must be 0 or 1, and 1 means ci: there cannot be two profiles at once}
%endif
%if "%{build_profile}" != "release" && "%{build_profile}" != "ci"
%{error:unknown build profile %{build_profile}; the profiles are: release ci}
%endif

# Packages of any other profile sort below the release.
%if "%{build_profile}" == "ci"
%global profile_suffix ~ci
%endif

# Links in the main packages would make two packages with the same binary conflict.
%global _build_id_links alldebug

# A library in a private folder is not offered to the system. What needs it needs its package.
%global __provides_exclude_from ^(%{_libdir}/[^/]+|%{_prefix}/lib/[^/]+|%{_libexecdir}|%{_datadir}|/opt)/.*[.]so([.][^/]*)?$
%global elf_requires %{?__elf_requires}
%define __elf_requires sh -c '%{elf_requires} | sed -f %{_builddir}/%{?buildsubdir}/obj-rpm/private.sed'

Name:           nncore
Version:        0.1.0
# A build outside the distro defines host_suffix, so that its packages sort below the real ones.
Release:        1%{?host_suffix}%{?profile_suffix}
Summary:        Small neural network runtime - shared library
License:        Apache-2.0
Packager:       nncore developers <nncore@example.org>
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  meson >= 0.60
BuildRequires:  pkgconfig
BuildRequires:  flatbuffers-devel
BuildRequires:  gtest-devel >= 1.10
BuildRequires:  pkgconfig(jsoncpp)
BuildRequires:  python3-devel

%description
nncore runs TensorFlow Lite models in float32, uint8 and int8, and trains
a small head on a frozen backbone, on the device.

This package holds the shared library.

%package devel
Summary:        Small neural network runtime - development files
Requires:       nncore = %{version}-%{release}

%description devel
nncore runs TensorFlow Lite models in float32, uint8 and int8, and trains
a small head on a frozen backbone, on the device.

This package holds the development files.

%package tools
Summary:        Small neural network runtime - programs
Requires:       nncore = %{version}-%{release}

%description tools
nncore runs TensorFlow Lite models in float32, uint8 and int8, and trains
a small head on a frozen backbone, on the device.

This package holds the programs.

%package -n python3-nncore
Summary:        Small neural network runtime - Python module
Requires:       nncore = %{version}-%{release}
Requires:       python3-numpy
Requires:       python3

%description -n python3-nncore
nncore runs TensorFlow Lite models in float32, uint8 and int8, and trains
a small head on a frozen backbone, on the device.

This package holds the Python module.

%prep
%setup -q

%build
export CFLAGS="${CFLAGS:-%{optflags}}" CXXFLAGS="${CXXFLAGS:-%{optflags}}"
# With LTO, a static library would else hold no machine code. clang has no such flag.
case "$CC $CXX" in *clang*) ;; *) CFLAGS="-ffat-lto-objects $CFLAGS" CXXFLAGS="-ffat-lto-objects $CXXFLAGS" ;; esac
# Tizen's compiler and flags bring neither immediate binding nor PIE, which is asked for below.
export LDFLAGS="-Wl,-z,relro -Wl,-z,now $LDFLAGS"
%if "%{build_profile}" == "release"
set -- \
    -Denable-debug=false \
    -Dreduce-tolerance=true \
    -Denable-logging=false \
    -Denable-python=true
%endif
%if "%{build_profile}" == "ci"
set -- \
    -Denable-debug=true \
    -Dreduce-tolerance=false \
    -Denable-logging=true \
    -Denable-python=true
%endif
# A cross build defines meson_cross_file.
LC_ALL=C.UTF-8 meson setup obj-rpm native --buildtype=plain --wrap-mode=nodownload -Db_pie=true \
    --prefix=%{_prefix} --libdir=%{_libdir} --libexecdir=%{_libexecdir} \
    --sysconfdir=%{_sysconfdir} --localstatedir=%{_localstatedir} \
    %{?meson_cross_file:--cross-file=%{meson_cross_file}} "$@"
ninja -C obj-rpm -v %{?_smp_mflags}

%install
DESTDIR=%{buildroot} meson install -C obj-rpm --no-rebuild
packaging/install-helper move_python %{buildroot} %{_libdir}

set --
set -- "$@" 'python3-nncore=%{_prefix}/lib*/python3.*/site-packages/*'
packaging/install-helper own_libraries %{buildroot} %{version}-%{release} "$@" > obj-rpm/private.sed
# Define record_install to compare the packages with it.
%{?record_install:tar -C %{buildroot} -cf obj-rpm/installed.tar .}
# rpm's own steps follow in this script. They must leave modes and prebuilt files alone.
packaging/install-helper set_aside obj-rpm %{buildroot}
trap "cd $PWD && packaging/install-helper put_back obj-rpm" EXIT
packaging/install-helper drop_lto %{buildroot} %{__strip}

%check
# Define meson_test_args to add arguments, such as a longer timeout under an emulator.
meson test -C obj-rpm --print-errorlogs %{?meson_test_args}

%post -p /sbin/ldconfig

%postun -p /sbin/ldconfig

%files
%{?tizen_version_major:%manifest packaging/%{name}.manifest}
%license LICENSE
%{_libdir}/lib*.so.*

%files devel
%{?tizen_version_major:%manifest packaging/%{name}.manifest}
%license LICENSE
%{_includedir}/nncore
%{_libdir}/lib*.so
%{_libdir}/pkgconfig/*.pc

%files tools
%{?tizen_version_major:%manifest packaging/%{name}.manifest}
%license LICENSE
%{_bindir}/*
%{_mandir}/man1/*

%files -n python3-nncore
%{?tizen_version_major:%manifest packaging/%{name}.manifest}
%license LICENSE
%{_prefix}/lib*/python3.*/site-packages/*

%changelog
* Sat Jan 02 2027 nncore developers <nncore@example.org> - 0.1.0-1
- Initial packaging.
- Add a C API, python3-nncore, and operators for text, audio and detection.
- Read uint8 weights of float layers, and rescaled pools, as LiteRT does.
- Train at a rate of 0.03 in batches of 128, unless the options say otherwise.
- Refuse to save a network under a .tflite name.
