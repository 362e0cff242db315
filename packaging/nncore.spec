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

Name:           nncore
Version:        0.1.0
# A build outside the distro defines host_suffix, so that its packages sort below the real ones.
Release:        1%{?host_suffix}%{?profile_suffix}
Summary:        Small neural network runtime - shared library
License:        Apache-2.0
Packager:       nncore developers <nncore@example.org>
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  meson >= 0.61
BuildRequires:  pkgconfig
BuildRequires:  flatbuffers-devel
BuildRequires:  gtest-devel >= 1.10
BuildRequires:  pkgconfig(jsoncpp)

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

%prep
%setup -q

%build
export CFLAGS="${CFLAGS:-%{optflags}}" CXXFLAGS="${CXXFLAGS:-%{optflags}}"
# Tizen's compiler and flags bring neither immediate binding nor PIE, which is asked for below.
export LDFLAGS="-Wl,-z,relro -Wl,-z,now $LDFLAGS"
%if "%{build_profile}" == "release"
set -- \
    -Denable-debug=false \
    -Dreduce-tolerance=true \
    -Denable-logging=false \
    -Denable-python=false
%endif
%if "%{build_profile}" == "ci"
set -- \
    -Denable-debug=true \
    -Dreduce-tolerance=false \
    -Denable-logging=true \
    -Denable-python=false
%endif
# A cross build defines meson_cross_file.
LC_ALL=C.UTF-8 meson setup obj-rpm native --buildtype=plain --wrap-mode=nodownload -Db_pie=true \
    --prefix=%{_prefix} --libdir=%{_libdir} --libexecdir=%{_libexecdir} \
    --sysconfdir=%{_sysconfdir} --localstatedir=%{_localstatedir} \
    %{?meson_cross_file:--cross-file=%{meson_cross_file}} "$@"
ninja -C obj-rpm -v %{?_smp_mflags}

%install
DESTDIR=%{buildroot} meson install -C obj-rpm --no-rebuild

# Define record_install to compare the packages with it.
%{?record_install:tar -C %{buildroot} -cf obj-rpm/installed.tar .}
# rpm's own steps follow in this script. They must leave modes and prebuilt files alone.
packaging/install-helper set_aside obj-rpm %{buildroot}
trap "cd $PWD && packaging/install-helper put_back obj-rpm" EXIT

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

%changelog
* Sat Jan 02 2027 nncore developers <nncore@example.org> - 0.1.0-1
- Initial packaging.
