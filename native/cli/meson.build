executable('nncore', 'arguments.cpp', 'inference.cpp', 'main.cpp', 'train.cpp',
  include_directories: public_headers,
  link_with: libnncore,
  dependencies: [jsoncpp, cpp.find_library('dl')],
  install: true,
)
install_man('nncore.1')
