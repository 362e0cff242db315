executable('nncore', 'main.cpp',
  include_directories: public_headers,
  link_with: libnncore,
  dependencies: jsoncpp,
  install: true,
)
install_man('nncore.1')
