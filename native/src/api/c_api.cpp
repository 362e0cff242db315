#include "nncore/c_api.h"

#include <cxxabi.h>

#include <cmath>
#include <cstdio>

#include "base/text.h"
#include "config.h"
#include "nncore/head.h"
#include "nncore/runner.h"

struct nncore_options {
  std::map<std::string, std::string> values;
  std::vector<std::string> layers;
};

struct nncore_model {
  nncore::Runner runner;
  nncore::BatchState state = nncore::BatchState::Refuse;
  std::vector<nncore::Tensor> inputs = {};  ///< Kept, so that a run need not allocate.
  const std::vector<nncore::Tensor>* results = nullptr;
};

namespace nncore {
namespace {

static_assert(NNCORE_BOOL == static_cast<int>(DataType::Bool));

struct Failure {
  nncore_status status;
  const char* message;
};

/// An array, as reporting a lack of memory must need none.
thread_local char last_error[2048];

nncore_status report(nncore_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

template <typename Body>
nncore_status guarded(Body body) try {
  body();
  return NNCORE_OK;
} catch (const Failure& failure) {
  return report(failure.status, failure.message);
} catch (const Error& error) {
  return report(NNCORE_REFUSED, error.what());
} catch (const std::bad_alloc&) {
  return report(NNCORE_OUT_OF_MEMORY, "out of memory");
} catch (const std::exception& error) {
  return report(NNCORE_UNEXPECTED, error.what());
} catch (const abi::__forced_unwind&) {
  throw;  // Not an exception: the thread is being cancelled.
} catch (...) {
  return report(NNCORE_UNEXPECTED, "an unknown exception was thrown");
}

void expect(bool holds, const char* message) {
  if (!holds) throw Failure{NNCORE_MISUSE, message};
}

/// Hands a new handle over, or null on failure.
template <typename Handle, typename Make>
nncore_status create(Handle** handle, Make make) {
  return guarded([&] {
    expect(handle, "the place for the new handle is null");
    *handle = nullptr;
    *handle = new Handle(make());
  });
}

/// Reuses the memory of `tensor`.
void view_array(const nncore_array& array, Tensor& tensor) {
  expect(nncore_type_name(array.type), "an array has an unknown type");
  expect(array.rank >= 0 && (array.shape || array.rank == 0), "an array has no shape");
  tensor.type = static_cast<DataType>(array.type);
  tensor.shape.assign(array.shape, array.shape + array.rank);
  tensor.elements();  // Throws past the limits.
  expect(array.data, "an array has no data");
  tensor = Tensor(std::move(tensor), const_cast<void*>(array.data));
}

Examples examples_of(const nncore_examples& given) {
  Examples examples;
  view_array(given.inputs, examples.inputs);
  view_array(given.labels, examples.labels);
  return examples;
}

nncore_metrics metrics_of(const Metrics& metrics) {
  return {metrics.loss, metrics.accuracy.value_or(NAN)};
}

/// Calls `read` with the options, and refuses those that it leaves unread.
template <typename Read>
void read_options(const nncore_options* given, Read read) {
  Properties properties(given ? given->values : std::map<std::string, std::string>());
  read(properties, Options{properties.count("threads", 1),
                           Planner(properties.choice("planner", {"shared", "basic"})),
                           properties.text("kernels", "")});
  NNCORE_REQUIRE(properties.unread().empty(), "there is no option '",
                 properties.unread().begin()->first, "' here");
}

/// `open(options, cut)` returns the runner.
template <typename Open>
nncore_model opened(const nncore_options* given, Open open) {
  Options options;
  std::string cut;
  BatchState state;
  read_options(given, [&](Properties& properties, const Options& common) {
    options = common;
    cut = properties.text("cut", "");
    state = BatchState(properties.choice("state", {"refuse", "keep", "reset"}));
  });
  NNCORE_REQUIRE(!given || given->layers.empty(), "there is no option 'layer' here");
  return {open(options, cut), state};
}

Head head_of(const nncore_options* given) {
  Head head;
  read_options(given, [&](Properties& properties, const Options& common) {
    head.options = common;
    const std::string backbone = properties.text("backbone", ""), cut = properties.text("cut", "");
    NNCORE_REQUIRE(cut.empty() || !backbone.empty(), "a cut needs a backbone");
    if (!backbone.empty()) head.backbone = LayerSpec::backbone(backbone, cut);
    Training& t = head.training;
    t.loss = Loss(properties.choice("loss", {"cross-entropy", "squared-error"}));
    t.optimizer =
        properties.choice("optimizer", {"adam", "sgd"}) ? Optimizer::Sgd : Optimizer::Adam;
    t.learning_rate = properties.real("rate", t.learning_rate);
    t.epochs = properties.count("epochs", t.epochs);
    t.batch_size = properties.count("batch", t.batch_size);
    t.loaders = common.threads;
    if (properties.real("seed", 0) != 0) t.seed = properties.count("seed");
  });
  for (size_t i = 0; given && i < given->layers.size(); ++i) {
    head.layers.push_back(LayerSpec::parse(given->layers[i]));
  }
  return head;
}

const nncore_port* handle_of(const std::vector<Port>& ports, size_t index) {
  return index < ports.size() ? reinterpret_cast<const nncore_port*>(&ports[index]) : nullptr;
}

const Port& port_of(const nncore_port* handle) { return *reinterpret_cast<const Port*>(handle); }

}  // namespace
}  // namespace nncore

const char* nncore_last_error() { return nncore::last_error; }
const char* nncore_version() { return nncore::kVersion; }

const char* nncore_type_name(int32_t type) {
  return type >= 0 && type <= NNCORE_BOOL ? name_of(static_cast<nncore::DataType>(type)) : nullptr;
}

nncore_status nncore_options_create(nncore_options** options) {
  return nncore::create(options, [] { return nncore_options(); });
}

nncore_status nncore_options_set(nncore_options* options, const char* name, const char* value) {
  return nncore::guarded([&] {
    nncore::expect(options && name && value, "the options, the name or the value is null");
    (name == std::string_view("layer") ? options->layers.emplace_back() : options->values[name]) =
        value;
  });
}

void nncore_options_destroy(nncore_options* options) { delete options; }

nncore_status nncore_model_load(const char* path, const nncore_options* options,
                                nncore_model** model) {
  return nncore::create(model, [&] {
    nncore::expect(path, "the path is null");
    return nncore::opened(options,
                          [&](auto&... how) { return nncore::Runner::load(path, how...); });
  });
}

nncore_status nncore_model_parse(const void* bytes, size_t size, const nncore_options* options,
                                 nncore_model** model) {
  return nncore::create(model, [&] {
    nncore::expect(bytes, "the bytes are null");
    const std::string_view content(static_cast<const char*>(bytes), size);
    return nncore::opened(options,
                          [&](auto&... how) { return nncore::Runner::parse(content, how...); });
  });
}

void nncore_model_destroy(nncore_model* model) { delete model; }

size_t nncore_model_input_count(const nncore_model* model) {
  return model ? model->runner.inputs().size() : 0;
}
size_t nncore_model_output_count(const nncore_model* model) {
  return model ? model->runner.outputs().size() : 0;
}

const nncore_port* nncore_model_input(const nncore_model* model, size_t index) {
  return model ? nncore::handle_of(model->runner.inputs(), index) : nullptr;
}

const nncore_port* nncore_model_output(const nncore_model* model, size_t index) {
  return model ? nncore::handle_of(model->runner.outputs(), index) : nullptr;
}

const char* nncore_port_name(const nncore_port* port) {
  return port ? nncore::port_of(port).name.c_str() : nullptr;
}

const char* nncore_port_signature_name(const nncore_port* port) {
  return port ? nncore::port_of(port).signature_name.c_str() : nullptr;
}

nncore_type nncore_port_type(const nncore_port* port) {
  return port ? static_cast<nncore_type>(nncore::port_of(port).type) : NNCORE_FLOAT32;
}

int32_t nncore_port_rank(const nncore_port* port) {
  return port ? nncore::port_of(port).shape.size() : 0;
}

const int32_t* nncore_port_shape(const nncore_port* port) {
  return port ? nncore::port_of(port).shape.data() : nullptr;
}

float nncore_port_scale(const nncore_port* port) {
  if (!port || nncore::port_of(port).quantization.scales.empty()) return 0;
  return nncore::port_of(port).quantization.scale();
}

int32_t nncore_port_zero_point(const nncore_port* port) {
  return port ? nncore::port_of(port).quantization.zero_point : 0;
}

nncore_status nncore_model_run(nncore_model* model, const nncore_array* inputs, size_t count) {
  return nncore::guarded([&] {
    nncore::expect(model && (inputs || count == 0), "the model or the inputs are null");
    model->results = nullptr;
    model->inputs.resize(count);
    for (size_t i = 0; i < count; ++i) nncore::view_array(inputs[i], model->inputs[i]);
    model->results = &model->runner.run(model->inputs, model->state);
  });
}

nncore_status nncore_model_result(const nncore_model* model, size_t index, nncore_array* result) {
  return nncore::guarded([&] {
    nncore::expect(model && result, "the model or the place for the result is null");
    nncore::expect(model->results, "the model has not run, or its last run failed");
    nncore::expect(index < model->results->size(), "the model has no such output");
    const nncore::Tensor& tensor = (*model->results)[index];
    *result = {static_cast<int32_t>(tensor.type), static_cast<int32_t>(tensor.shape.size()),
               tensor.shape.data(), tensor.data()};
  });
}

int nncore_model_has_state(const nncore_model* model) { return model && model->runner.has_state(); }

nncore_status nncore_model_reset(nncore_model* model) {
  return nncore::guarded([&] {
    nncore::expect(model, "the model is null");
    model->runner.reset();
  });
}

nncore_status nncore_train(const nncore_examples* data, const nncore_examples* test,
                           const nncore_options* options, nncore_progress progress, void* context,
                           nncore_model** model, nncore_metrics* metrics) {
  using namespace nncore;
  return create(model, [&] {
    expect(data, "the data is null");
    Head head = head_of(options);
    head.training.on_epoch = [&](int epoch, const Metrics& so_far) {
      const nncore_metrics reported = metrics_of(so_far);
      if (progress && progress(context, epoch, &reported))
        throw Failure{NNCORE_STOPPED, "the training was stopped"};
    };
    TrainedHead trained = train_head(head, examples_of(*data),
                                     test ? std::optional(examples_of(*test)) : std::nullopt);
    if (metrics) *metrics = metrics_of(trained.test.value_or(trained.training));
    return nncore_model{Runner(std::move(trained.network))};
  });
}

nncore_status nncore_model_save(nncore_model* model, const char* path) {
  return nncore::guarded([&] {
    nncore::expect(model && path, "the model or the path is null");
    NNCORE_REQUIRE(model->runner.network(), "only a trained network can be saved");
    model->runner.network()->save(path);
  });
}
