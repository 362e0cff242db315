/* The C API, which is nncore's stable ABI. Later releases only add to it.
 *
 * A function that can fail returns a status, and nncore_last_error() then says why. No exception
 * leaves the library. Use each handle from one thread at a time. */
#ifndef NNCORE_C_API_H
#define NNCORE_C_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum nncore_status {
  NNCORE_OK = 0,
  NNCORE_MISUSE = 1,  /* A null pointer, an index out of range, or the like. */
  NNCORE_REFUSED = 2, /* A file, an option or data was refused, or the work failed. */
  NNCORE_OUT_OF_MEMORY = 3,
  NNCORE_STOPPED = 4, /* A callback asked for it. */
  NNCORE_UNEXPECTED = 5
} nncore_status;

/* The message of this thread's last failure. The next failure replaces it. */
const char* nncore_last_error(void);
const char* nncore_version(void);

/* Arrays */

typedef enum nncore_type {
  NNCORE_FLOAT32 = 0,
  NNCORE_FLOAT16 = 1,
  NNCORE_INT64 = 2,
  NNCORE_INT32 = 3,
  NNCORE_UINT8 = 4,
  NNCORE_INT8 = 5,
  NNCORE_FLOAT64 = 6,
  NNCORE_INT16 = 7,
  NNCORE_UINT16 = 8,
  NNCORE_UINT32 = 9,
  NNCORE_UINT64 = 10,
  NNCORE_BOOL = 11
} nncore_type;

/* As NumPy spells it. Null if there is no such type. */
const char* nncore_type_name(int32_t type);

/* A view of dense, row-major data. It owns nothing. */
typedef struct nncore_array {
  int32_t type; /* An nncore_type. */
  int32_t rank;
  const int32_t* shape;
  const void* data;
} nncore_array;

/* Options have the names and values of the command's. Wherever they are taken, null means none.
 *
 *   loading:  threads, kernels, planner, cut, state
 *   training: threads, kernels, planner, cut, backbone, layer, loss, optimizer, rate, epochs,
 * batch, seed
 *
 * Setting "layer" adds a layer. Setting another again replaces it. They are checked on use. */

typedef struct nncore_options nncore_options;

nncore_status nncore_options_create(nncore_options** options);
nncore_status nncore_options_set(nncore_options* options, const char* name, const char* value);
void nncore_options_destroy(nncore_options* options);

/* Models: a .tflite model or a trained network. On failure, *model is set to null. */

typedef struct nncore_model nncore_model;

nncore_status nncore_model_load(const char* path, const nncore_options* options,
                                nncore_model** model);
/* The bytes are not needed afterwards. */
nncore_status nncore_model_parse(const void* bytes, size_t size, const nncore_options* options,
                                 nncore_model** model);
void nncore_model_destroy(nncore_model* model);

/* Ports: a model's inputs and outputs. They live as long as the model. The functions that ask
 * about a null handle, or an index out of range, return null or zero. */

typedef struct nncore_port nncore_port;

size_t nncore_model_input_count(const nncore_model* model);
size_t nncore_model_output_count(const nncore_model* model);
const nncore_port* nncore_model_input(const nncore_model* model, size_t index);
const nncore_port* nncore_model_output(const nncore_model* model, size_t index);

const char* nncore_port_name(const nncore_port* port);
/* As the model's author named it. Empty if the file has no signature. */
const char* nncore_port_signature_name(const nncore_port* port);
nncore_type nncore_port_type(const nncore_port* port);
int32_t nncore_port_rank(const nncore_port* port);
const int32_t* nncore_port_shape(const nncore_port* port);
/* real = scale * (stored - zero point). The scale is 0 if the port is not quantised. */
float nncore_port_scale(const nncore_port* port);
int32_t nncore_port_zero_point(const nncore_port* port);

/* Running */

/* Takes one array for each input. An array may lack the batch axis or hold many samples, and floats
 * are real values, also for a quantised input. */
nncore_status nncore_model_run(nncore_model* model, const nncore_array* inputs, size_t count);
/* An output of the last run, as stored. The view lasts until the next run. */
nncore_status nncore_model_result(const nncore_model* model, size_t index, nncore_array* result);

/* Whether a run depends on the earlier ones, through variables or an LSTM. */
int nncore_model_has_state(const nncore_model* model);
/* Puts the state back to what it was after loading. */
nncore_status nncore_model_reset(nncore_model* model);

/* Training */

/* One sample per index of the first axis. Labels are class indices, one-hot rows or float targets.
 */
typedef struct nncore_examples {
  nncore_array inputs, labels;
} nncore_examples;

typedef struct nncore_metrics {
  double loss;
  double accuracy; /* From 0 to 1. NaN for a regression. */
} nncore_metrics;

/* Called after each epoch, counted from 1. Anything but 0 stops the training. */
typedef int (*nncore_progress)(void* context, int32_t epoch, const nncore_metrics* metrics);

/* Trains a head. `test`, `progress` and `metrics` may be null. `metrics` gets the score on `test`,
 * or without one that of the last epoch. */
nncore_status nncore_train(const nncore_examples* data, const nncore_examples* test,
                           const nncore_options* options, nncore_progress progress, void* context,
                           nncore_model** model, nncore_metrics* metrics);
/* Saves a trained network, backbone included. */
nncore_status nncore_model_save(nncore_model* model, const char* path);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
