configure_file(input: 'config.h.in', output: 'config.h', configuration: {
  'version': meson.project_version(),
  'debug': get_option('enable-debug').to_string(),
  'logging': get_option('enable-logging').to_string(),
  'tolerance': get_option('reduce-tolerance') ? '1e-4' : '1e-5',
})
all_headers = [public_headers, include_directories('.')]

# The tests link this archive, as the shared library hides what is in it.
engine = static_library('engine',
  'base/build_info.cpp',
  'base/tensor.cpp',
  'base/text.cpp',
  'kernels/reference/convolution.cpp',
  'ops/geometry.cpp',
  include_directories: all_headers,
  gnu_symbol_visibility: 'inlineshidden',
)

libnncore = shared_library('nncore',
  link_whole: engine,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
