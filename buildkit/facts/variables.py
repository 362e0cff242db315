"""The environment variables that may reach a build, as patterns over their names."""

FLAGS = ("CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS")

# Manifests and releases record the values of these alone. Any other may hold a secret.
COMPILERS = (
    r"(CC|CXX|OBJC|FC|RUSTC|AR|AS|LD|NM|STRIP|OBJCOPY|(CC?|CXX)_LD"
    r"|(CPP|C|CXX|OBJC|OBJCXX|F|AS|LD)FLAGS)(_FOR_BUILD)?"
)
# All that a build on the host is given, and that the cache's key holds.
TOOLCHAIN = (
    rf"{COMPILERS}|(CUDA|CU|NVCC|D|GO|RUST|VALA)FLAGS"
    r"|PKG_CONFIG\w*|CPATH|C(PLUS)?_INCLUDE_PATH|(LD_)?LIBRARY_PATH|LD_(PRELOAD|RUN_PATH)"
    r"|CMAKE_PREFIX_PATH|BOOST_\w+|CUDA_(PATH|HOME)|PYTHONPATH|[A-Z]+SAN_OPTIONS|CCACHE_PREFIX"
)

# These cannot change a result, so they pass without being in the key.
CCACHE_LIMITS = r"CCACHE_(MAXSIZE|MAXFILES|(NO)?COMPRESS|COMPRESSLEVEL|READONLY|UMASK)"
SERVERS = (
    r"CCACHE_(REMOTE_STORAGE|REMOTE_ONLY|SECONDARY_STORAGE|RESHARE|LOGFILE)"
    r"|DISTCC_(HOSTS|DIR|SSH|LOG|VERBOSE|FALLBACK|IO_TIMEOUT|BACKOFF_PERIOD)|SSH_AUTH_SOCK"
)
