project('nncore', 'cpp',
  version: files('VERSION'),
  license: 'Apache-2.0',
  meson_version: '>= 0.60',
  default_options: ['cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized'],
)

cpp = meson.get_compiler('cpp')
threads = dependency('threads')
jsoncpp = dependency('jsoncpp', include_type: 'system')
# Only its headers are used, and not every distro gives them a .pc file.
cpp.has_header('flatbuffers/flatbuffers.h', required: true)
public_headers = include_directories('include')

subdir('src')
subdir('cli')
subdir('tests')
if get_option('enable-python')
  subdir('python')
endif

install_subdir('include/nncore', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'nncore',
  description: 'Small neural network runtime',
  libraries: ['-L${libdir}', '-lnncore'],
)
