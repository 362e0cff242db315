gtest = dependency('gtest')
# Optimising the tests would double the time of a build. Fortification needs the optimiser.
quick_to_build = ['-O0', '-g1', '-U_FORTIFY_SOURCE', '-Wp,-U_FORTIFY_SOURCE']

support = static_library('support', 'support.cpp',
  cpp_args: quick_to_build,
  include_directories: all_headers,
  dependencies: gtest,
)

suites = {
  'engine': {
    'sources': ['base_test.cpp', 'kernels_test.cpp', 'ops_test.cpp'],
    'libraries': [engine],
    'dependencies': [],
  },
  'models': {
    'sources': ['model_test.cpp', 'sample_model.cpp', 'training_test.cpp', '../examples/pow_layer.cpp', schemas],
    'libraries': [models, engine],
    'dependencies': [jsoncpp],
  },
}
foreach name, suite : suites
  program = executable(name + '_test', suite['sources'],
    cpp_args: quick_to_build,
    include_directories: all_headers,
    link_with: [support, suite['libraries']],
    dependencies: [gtest, threads, suite['dependencies']],
  )
  test(name, program, protocol: 'gtest', timeout: 300)
endforeach
