#include <dlfcn.h>

#include <cstdio>

#include "commands.h"
#include "nncore/build_info.h"

namespace cli {
namespace {

constexpr const char* kUsage = R"(usage:
  nncore info [MODEL] [--json]
  nncore run MODEL --input X.npy --output Y.npy [--state keep|reset]
             [--profile FILE.json]
  nncore bench MODEL [--seconds S] [--json]
  nncore train --input X.npy --labels Y.npy --output MODEL
               [--backbone FILE.tflite] [--layer TYPE:KEY=VALUE,...]...
               [--test-input X.npy --test-labels Y.npy]
               [--loss cross-entropy|squared-error] [--optimizer adam|sgd]
               [--rate R] [--epochs N] [--batch N] [--seed N]

MODEL is a .tflite file or the output of `nncore train`. Every command takes:
  --threads N             threads for large operators (default 1)
  --cut TENSOR            stop a .tflite model at this tensor's name or index
  --kernels NAME          one of the sets that `nncore info` lists
  --planner shared|basic  whether tensors share memory (default shared)
  --plugin FILE.so        load a library that registers custom layers

See `man nncore` for more.
)";

struct Verb {
  const char* name;
  void (*command)(const Arguments&);
  std::vector<std::string> options;
  size_t operands;
};

void load_plugin(const std::string& path) {
  // Without a slash, dlopen would search the system's libraries and not this folder.
  const std::string file = path.find('/') == path.npos ? "./" + path : path;
  if (!dlopen(file.c_str(), RTLD_NOW)) throw nncore::Error(dlerror());
}

void dispatch(int argc, char** argv) {
  const Verb verbs[] = {
      {"info", info, {"json"}, 1},
      {"run", run, {"input=", "output=", "state=", "profile="}, 1},
      {"bench", bench, {"seconds=", "json"}, 1},
      {"train",
       train,
       {"input=", "labels=", "output=", "backbone=", "layer=", "test-input=", "test-labels=",
        "loss=", "optimizer=", "rate=", "epochs=", "batch=", "seed="},
       0},
  };
  if (argc < 2) throw UsageError("a command is missing: info, run, bench or train");
  const std::string word = argv[1];
  if (word == "--help" || word == "-h") return void(std::fputs(kUsage, stdout));
  if (word == "--version") return void(std::printf("nncore %s\n", nncore::build_info().version));
  for (const Verb& verb : verbs) {
    if (word != verb.name) continue;
    const Arguments arguments(argc - 1, argv + 1, verb.options, verb.operands);
    if (arguments.has("help")) return void(std::fputs(kUsage, stdout));
    for (const std::string& plugin : arguments.all("plugin")) load_plugin(plugin);
    return verb.command(arguments);
  }
  throw UsageError("unknown command '" + word + "'");
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) try {
  cli::dispatch(argc, argv);
  if (std::fflush(stdout) != 0) throw nncore::Error("cannot write to standard output");
} catch (const cli::UsageError& error) {
  std::fprintf(stderr, "error: %s\n  see `nncore --help`\n", error.what());
  return 2;
} catch (const std::bad_alloc&) {
  std::fputs("error: out of memory\n", stderr);
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
