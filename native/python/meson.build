python = import('python').find_installation('python3')
python.extension_module('_native', 'native.cpp',
  include_directories: public_headers,
  link_with: libnncore,
  dependencies: python.dependency(),
  subdir: 'nncore',
  install: true,
)
python.install_sources('nncore/__init__.py', 'nncore/_native.pyi', 'nncore/py.typed',
  subdir: 'nncore',
  pure: false,
)
