test('engine',
  executable('engine_test', 'ops_test.cpp',
    include_directories: all_headers,
    link_with: engine,
    dependencies: dependency('gtest', main: true),
  ),
  protocol: 'gtest',
)
