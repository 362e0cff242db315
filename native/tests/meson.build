gtest = dependency('gtest')
# Optimising the tests would double the time of a build. Fortification needs the optimiser.
quick_to_build = ['-O0', '-g1', '-U_FORTIFY_SOURCE', '-Wp,-U_FORTIFY_SOURCE']

suites = {
  'engine': {
    'unit': ['base_test.cpp', 'kernels_test.cpp', 'ops_test.cpp', 'support.cpp'],
    'sources': [],
    'libraries': [engine],
    'dependencies': [],
  },
  'models': {
    'unit': ['model_test.cpp', 'training_test.cpp', 'api_test.cpp', 'support.cpp', 'model_writer.cpp',
      'sample_model.cpp', 'operator_samples.cpp', '../examples/pow_layer.cpp'],
    'sources': [schemas],
    'libraries': [models, engine],
    'dependencies': [jsoncpp],
  },
}
foreach name, suite : suites
  unit = configure_file(input: unit_template, output: name + '_unit.cpp',
    configuration: {'files': unit_separator.join(suite['unit'])},
  )
  program = executable(name + '_test', unit, suite['sources'],
    cpp_args: quick_to_build,
    include_directories: all_headers,
    link_with: suite['libraries'],
    dependencies: [gtest, threads, suite['dependencies']],
  )
  test(name, program, protocol: 'gtest', timeout: 300)
endforeach
