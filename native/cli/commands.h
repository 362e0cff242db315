#pragma once

#include "arguments.h"

namespace cli {

void info(const Arguments& arguments);
void run(const Arguments& arguments);
void bench(const Arguments& arguments);
void train(const Arguments& arguments);

}  // namespace cli
