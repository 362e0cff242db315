// The C API as Python functions, for nncore/__init__.py to dress up. Arrays come through the buffer
// protocol, so NumPy's headers are not needed and any version of it works.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cstring>
#include <deque>
#include <memory>
#include <vector>

#include "nncore/c_api.h"

namespace {

constexpr const char* kCapsule = "nncore.model";
PyObject *error_type, *numpy_empty, *dtypes[NNCORE_BOOL + 1];

/// Python's exception is set.
struct Raised {};

template <typename T>
T checked(T result) {
  if (!result) throw Raised();
  return result;
}

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Object = std::unique_ptr<PyObject, Release>;

Object own(PyObject* object) { return Object(checked(object)); }

/// Names and messages can hold any bytes of a file.
Object text_of(const char* bytes) {
  return own(PyUnicode_DecodeUTF8(bytes, std::strlen(bytes), "replace"));
}

[[noreturn]] void refuse(const char* message) {
  PyErr_SetObject(error_type, text_of(message).get());
  throw Raised();
}

void check(nncore_status status) {
  if (status == NNCORE_OK) return;
  if (status == NNCORE_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status == NNCORE_STOPPED) throw Raised();
  refuse(nncore_last_error());
}

/// Other Python threads run meanwhile.
template <typename Call>
void check_unlocked(Call call) {
  PyThreadState* thread = PyEval_SaveThread();
  const nncore_status status = call();
  PyEval_RestoreThread(thread);
  check(status);
}

class View {
 public:
  View(PyObject* array, int flags) { checked(PyObject_GetBuffer(array, &buffer, flags) == 0); }
  View(const View&) = delete;
  ~View() { PyBuffer_Release(&buffer); }

  Py_buffer buffer;
};

int32_t type_of(const Py_buffer& buffer) {
  const char code = buffer.format[std::strlen(buffer.format) - 1];
  const auto by_size = [&](int one, int two, int four, int eight) {
    return buffer.itemsize == 1   ? one
           : buffer.itemsize == 2 ? two
           : buffer.itemsize == 4 ? four
                                  : eight;
  };
  if (code == '?') return NNCORE_BOOL;
  if (std::strchr("efd", code)) return by_size(0, NNCORE_FLOAT16, NNCORE_FLOAT32, NNCORE_FLOAT64);
  if (std::strchr("bhilq", code))
    return by_size(NNCORE_INT8, NNCORE_INT16, NNCORE_INT32, NNCORE_INT64);
  if (std::strchr("BHILQ", code))
    return by_size(NNCORE_UINT8, NNCORE_UINT16, NNCORE_UINT32, NNCORE_UINT64);
  refuse("an array's type is not supported: convert it to float32");
}

/// A list of dense arrays, held still.
class Arrays {
 public:
  explicit Arrays(PyObject* list) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); ++i) {
      const Py_buffer& buffer =
          views_.emplace_back(PyList_GET_ITEM(list, i), PyBUF_C_CONTIGUOUS | PyBUF_FORMAT).buffer;
      if (buffer.len / buffer.itemsize > INT32_MAX) refuse("an array is over the limit of 1 GiB");
      shapes_.emplace_back(buffer.shape, buffer.shape + buffer.ndim);
      all.push_back({type_of(buffer), buffer.ndim, shapes_.back().data(), buffer.buf});
    }
  }

  std::vector<nncore_array> all;

 private:
  std::deque<View> views_;
  std::vector<std::vector<int32_t>> shapes_;
};

auto options_of(PyObject* pairs) {
  nncore_options* created;
  check(nncore_options_create(&created));
  std::unique_ptr<nncore_options, void (*)(nncore_options*)> options(created,
                                                                     nncore_options_destroy);
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(pairs); ++i) {
    const char *name, *value;
    checked(PyArg_ParseTuple(PyList_GET_ITEM(pairs, i), "yy", &name, &value));
    check(nncore_options_set(created, name, value));
  }
  return options;
}

nncore_model* model_in(PyObject* capsule) {
  return static_cast<nncore_model*>(checked(PyCapsule_GetPointer(capsule, kCapsule)));
}

Object capsule_of(nncore_model* model) {
  PyObject* capsule =
      PyCapsule_New(model, kCapsule, [](PyObject* self) { nncore_model_destroy(model_in(self)); });
  if (!capsule) nncore_model_destroy(model);
  return own(capsule);
}

Object shape_of(int32_t rank, const int32_t* extents) {
  Object shape = own(PyTuple_New(rank));
  for (int i = 0; i < rank; ++i)
    PyTuple_SET_ITEM(shape.get(), i, checked(PyLong_FromLong(extents[i])));
  return shape;
}

Object none() { return own(Py_BuildValue("")); }

Object version(PyObject*) { return text_of(nncore_version()); }

Object load(PyObject* arguments) {
  const char* path;
  PyObject* pairs;
  checked(PyArg_ParseTuple(arguments, "yO!", &path, &PyList_Type, &pairs));
  const auto options = options_of(pairs);
  nncore_model* model;
  check_unlocked([&] { return nncore_model_load(path, options.get(), &model); });
  return capsule_of(model);
}

Object parse(PyObject* arguments) {
  const char* bytes;
  Py_ssize_t size;
  PyObject* pairs;
  checked(PyArg_ParseTuple(arguments, "y#O!", &bytes, &size, &PyList_Type, &pairs));
  const auto options = options_of(pairs);
  nncore_model* model;
  check_unlocked([&] { return nncore_model_parse(bytes, size, options.get(), &model); });
  return capsule_of(model);
}

nncore_model* only_model(PyObject* arguments) {
  PyObject* capsule;
  checked(PyArg_ParseTuple(arguments, "O", &capsule));
  return model_in(capsule);
}

Object describe(PyObject* arguments) {
  const nncore_model* model = only_model(arguments);
  const auto ports = [&](auto port_at) {
    Object list = own(PyList_New(0));
    for (size_t i = 0; const nncore_port* port = port_at(model, i); ++i) {
      const Object fields = own(Py_BuildValue(
          "OOOOfi", text_of(nncore_port_name(port)).get(),
          text_of(nncore_port_signature_name(port)).get(), dtypes[nncore_port_type(port)],
          shape_of(nncore_port_rank(port), nncore_port_shape(port)).get(), nncore_port_scale(port),
          nncore_port_zero_point(port)));
      checked(PyList_Append(list.get(), fields.get()) == 0);
    }
    return list;
  };
  return own(Py_BuildValue("OOO", ports(nncore_model_input).get(), ports(nncore_model_output).get(),
                           nncore_model_has_state(model) ? Py_True : Py_False));
}

Object run(PyObject* arguments) {
  PyObject *capsule, *list;
  checked(PyArg_ParseTuple(arguments, "OO!", &capsule, &PyList_Type, &list));
  nncore_model* model = model_in(capsule);
  const Arrays inputs(list);
  check_unlocked([&] { return nncore_model_run(model, inputs.all.data(), inputs.all.size()); });
  Object outputs = own(PyList_New(nncore_model_output_count(model)));
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(outputs.get()); ++i) {
    nncore_array result;
    check(nncore_model_result(model, i, &result));
    PyObject* array = checked(PyObject_CallFunctionObjArgs(
        numpy_empty, shape_of(result.rank, result.shape).get(), dtypes[result.type], nullptr));
    PyList_SET_ITEM(outputs.get(), i, array);
    const View view(array, PyBUF_WRITABLE);
    std::memcpy(view.buffer.buf, result.data, view.buffer.len);
  }
  return outputs;
}

Object reset(PyObject* arguments) {
  check(nncore_model_reset(only_model(arguments)));
  return none();
}

Object save(PyObject* arguments) {
  PyObject* capsule;
  const char* path;
  checked(PyArg_ParseTuple(arguments, "Oy", &capsule, &path));
  nncore_model* model = model_in(capsule);
  check_unlocked([&] { return nncore_model_save(model, path); });
  return none();
}

/// An exception stops the training. That includes KeyboardInterrupt.
int report_epoch(void* callable, int32_t epoch, const nncore_metrics* metrics) {
  const PyGILState_STATE lock = PyGILState_Ensure();
  PyObject* result = PyObject_CallFunction(static_cast<PyObject*>(callable), "idd", epoch,
                                           metrics->loss, metrics->accuracy);
  Py_XDECREF(result);
  PyGILState_Release(lock);
  return !result;
}

/// The arrays are the inputs and labels, and then perhaps those of a test.
Object train(PyObject* arguments) {
  PyObject *list, *pairs, *progress;
  checked(
      PyArg_ParseTuple(arguments, "O!O!O", &PyList_Type, &list, &PyList_Type, &pairs, &progress));
  const Arrays arrays(list);
  std::vector<nncore_examples> sets;
  for (size_t i = 1; i < arrays.all.size(); i += 2)
    sets.push_back({arrays.all[i - 1], arrays.all[i]});
  const auto options = options_of(pairs);
  nncore_model* model;
  nncore_metrics metrics;
  check_unlocked([&] {
    return nncore_train(sets.data(), sets.size() > 1 ? &sets[1] : nullptr, options.get(),
                        report_epoch, progress, &model, &metrics);
  });
  return own(Py_BuildValue("Odd", capsule_of(model).get(), metrics.loss, metrics.accuracy));
}

template <Object (*function)(PyObject*)>
PyObject* entry(PyObject*, PyObject* arguments) try {
  return function(arguments).release();
} catch (const Raised&) {
  return nullptr;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

PyMethodDef functions[] = {{"version", entry<version>, METH_VARARGS, nullptr},
                           {"load", entry<load>, METH_VARARGS, nullptr},
                           {"parse", entry<parse>, METH_VARARGS, nullptr},
                           {"describe", entry<describe>, METH_VARARGS, nullptr},
                           {"run", entry<run>, METH_VARARGS, nullptr},
                           {"reset", entry<reset>, METH_VARARGS, nullptr},
                           {"save", entry<save>, METH_VARARGS, nullptr},
                           {"train", entry<train>, METH_VARARGS, nullptr},
                           {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                          "nncore._native",
                          nullptr,
                          -1,
                          functions,
                          nullptr,
                          nullptr,
                          nullptr,
                          nullptr};

Object create_module(PyObject*) {
  const Object numpy = own(PyImport_ImportModule("numpy"));
  numpy_empty = checked(PyObject_GetAttrString(numpy.get(), "empty"));
  for (int type = 0; type <= NNCORE_BOOL; ++type) {
    dtypes[type] = checked(PyObject_CallMethod(numpy.get(), "dtype", "s", nncore_type_name(type)));
  }
  error_type = checked(PyErr_NewExceptionWithDoc(
      "nncore.Error", "A file, an option or data was refused.", nullptr, nullptr));
  Object module = own(PyModule_Create(&definition));
  checked(PyObject_SetAttrString(module.get(), "Error", error_type) == 0);
  return module;
}

}  // namespace

PyMODINIT_FUNC PyInit__native() { return entry<create_module>(nullptr, nullptr); }
