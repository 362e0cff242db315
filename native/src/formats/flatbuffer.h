// Safe access to FlatBuffers from untrusted files.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string_view>

#include "base/text.h"

namespace nncore {

inline bool has_identifier(std::string_view bytes, const char* identifier) {
  return bytes.size() >= 8 && bytes.substr(4, 4) == identifier;
}

template <typename Root>
const Root& verified_root(std::string_view bytes, const char* identifier, const char* kind) {
  NNCORE_REQUIRE(has_identifier(bytes, identifier), "not a ", kind);
  NNCORE_REQUIRE(bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "over the limit of 2 GiB");
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  NNCORE_REQUIRE(verifier.VerifyBuffer<Root>(identifier), "the ", kind, " is truncated or corrupt");
  return *flatbuffers::GetRoot<Root>(bytes.data());
}

// An absent vector or string counts as an empty one.

template <typename T>
size_t count_of(const flatbuffers::Vector<T>* vector) {
  return vector ? vector->size() : 0;
}

template <typename T>
auto element(const flatbuffers::Vector<T>* vector, int64_t index, const char* what) {
  NNCORE_REQUIRE(index >= 0 && static_cast<uint64_t>(index) < count_of(vector), what, " ", index,
                 " is out of range: there are ", count_of(vector));
  return vector->Get(index);
}

template <typename T>
std::vector<T> to_vector(const flatbuffers::Vector<T>* vector, size_t limit, const char* what) {
  NNCORE_REQUIRE(count_of(vector) <= limit, count_of(vector), " ", what, " are over the limit of ",
                 limit);
  return vector ? std::vector<T>(vector->data(), vector->data() + vector->size())
                : std::vector<T>();
}

template <typename Byte>
std::string_view view_of(const flatbuffers::Vector<Byte>* bytes) {
  return bytes ? std::string_view(reinterpret_cast<const char*>(bytes->data()), bytes->size()) : "";
}

}  // namespace nncore
