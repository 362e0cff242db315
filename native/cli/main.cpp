#include <json/json.h>

#include <iostream>
#include <string>
#include <vector>

#include "nncore/nncore.h"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const nncore::BuildInfo build = nncore::build_info();
  Json::Value info;
  info["version"] = build.version;
  info["debug"] = build.debug;
  info["logging"] = build.logging;
  info["tolerance"] = build.tolerance;
  if (words == std::vector<std::string>{"info", "--json"}) {
    std::cout << info << '\n';
  } else if (words == std::vector<std::string>{"info"}) {
    for (const auto& key : info.getMemberNames()) std::cout << key << ": " << info[key] << '\n';
  } else {
    std::cerr << "usage: nncore info [--json]\n";
    return 2;
  }
}
