configure_file(input: 'config.h.in', output: 'config.h', configuration: {
  'version': meson.project_version(),
  'debug': get_option('enable-debug').to_string(),
  'logging': get_option('enable-logging').to_string(),
  'tolerance': get_option('reduce-tolerance') ? '1e-4' : '1e-5',
})
all_headers = [public_headers, include_directories('.')]

schemas = []
foreach name : ['tflite', 'network']
  schemas += custom_target(name + '_schema',
    input: 'formats' / name + '.fbs',
    output: name + '_generated.h',
    command: [find_program('flatc', native: true), '--cpp', '-o', '@OUTDIR@', '@INPUT@'],
  )
endforeach

# Only these files are compiled for more than the distro's base CPU, and they run only where the
# CPU allows.
layers = {
  'x86_64': {
    'avx512': ['-mfma', '-mavx512bw', '-mavx512vl', '-mavx512vbmi', '-mavx512vnni'],
    'avx2': ['-mfma', '-mavx2'],
    'sse2': [],
  },
  'aarch64': {'neon_dot': ['-march=armv8.2-a+dotprod'], 'neon': []},
  'arm': {'neon': ['-mfpu=neon']},
}
if cpp.get_id() == 'gcc' and cpp.version().version_compare('>= 11')
  layers += {'x86_64': layers['x86_64'] + {'avx_vnni': ['-mfma', '-mavx2', '-mavxvnni']}}
endif
# At another level the tiles do not stay in registers. With sanitizers it takes minutes to compile.
level = get_option('b_sanitize') == 'none' ? '-O2' : '-O1'
loops = []
foreach name, flags : layers.get(host_machine.cpu_family(), {})
  loops += static_library(name, 'kernels/simd' / name + '.cpp',
    cpp_args: flags + [level, '-g1'],  # Full debug data would double the time.
    gnu_symbol_visibility: 'inlineshidden',
  )
endforeach

# meson's own unity files hold absolute paths, so no two checkouts could share a compile cache.
unit_template = files('unit.cpp.in')
unit_separator = '"\n#include "'
units = {}
foreach name, sources : {
  'kernels': [
    'graph/builder.cpp',
    'graph/geometry.cpp',
    'graph/operation.cpp',
    'graph/region.cpp',
    'kernels/executor.cpp',
    'kernels/plans/convolution.cpp',
    'kernels/plans/filter.cpp',
    'kernels/plans/float_strips.cpp',
    'kernels/plans/hybrid.cpp',
    'kernels/plans/mappings.cpp',
    'kernels/plans/plans.cpp',
    'kernels/plans/recurrence.cpp',
    'kernels/plans/strips.cpp',
    'kernels/plans/walk.cpp',
    'kernels/plans/windows.cpp',
  ],
  'operators': [
    'formats/stored_options.cpp',
    'operators/checks.cpp',
    'operators/convolution.cpp',
    'operators/detection.cpp',
    'operators/elementwise.cpp',
    'operators/gather.cpp',
    'operators/lstm.cpp',
    'operators/movement.cpp',
    'operators/operator.cpp',
    'operators/reduction.cpp',
    'operators/variables.cpp',
    'operators/windows.cpp',
  ],
  'models': [
    'formats/network_file.cpp',
    'formats/npy.cpp',
    'formats/sparse.cpp',
    'formats/tflite_file.cpp',
    'formats/tflite_reader.cpp',
    'runtime/fusion.cpp',
    'runtime/model.cpp',
    'runtime/profile.cpp',
  ],
  'api': ['api/arrays.cpp', 'api/c_api.cpp', 'api/head.cpp', 'api/runner.cpp'],
  'training': [
    'training/iteration_queue.cpp',
    'training/layer_spec.cpp',
    'training/layer_stack.cpp',
    'training/layers/activations.cpp',
    'training/layers/backbone.cpp',
    'training/layers/registry.cpp',
    'training/layers/weighted.cpp',
    'training/network.cpp',
    'training/objective.cpp',
    'training/trainer.cpp',
  ],
}
  units += {name: configure_file(input: unit_template, output: name + '_unit.cpp',
    configuration: {'files': unit_separator.join(sources)},
  )}
endforeach

# The tests link these two archives, as the shared library hides what is in them.
# This one needs only the standard library, so its tests cross-build without a sysroot.
engine = static_library('engine',
  units['kernels'],
  units['operators'],
  'base/buffer.cpp',
  'base/build_info.cpp',
  'base/file.cpp',
  'base/log.cpp',
  'base/memory_planner.cpp',
  'base/strided_copy.cpp',
  'base/tensor.cpp',
  'base/text.cpp',
  'base/thread_pool.cpp',
  link_whole: loops,
  include_directories: all_headers,
  dependencies: threads,
  gnu_symbol_visibility: 'inlineshidden',
)

models = static_library('models', schemas, units['models'], units['training'], units['api'],
  include_directories: all_headers,
  dependencies: [jsoncpp, threads],
  gnu_symbol_visibility: 'inlineshidden',
)

libnncore = shared_library('nncore',
  link_whole: [models, engine],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  dependencies: [jsoncpp, threads],
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
