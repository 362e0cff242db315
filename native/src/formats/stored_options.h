// The options of an operator in a .tflite file. They are read by position, with every access
// checked, so that a new operator needs no change to the schema.
#pragma once

#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace nncore {

/// A FlatBuffers table. Fields count from 0 in the order of TFLite's schema.
class OptionTable {
 public:
  /// One in which every field is absent.
  OptionTable() = default;
  OptionTable(std::string_view file, size_t position) : file_(file), position_(position) {}

  template <typename T>
  T get(int field, T fallback = {}) const {
    const size_t at = find(field);
    return at ? read<T>(at) : fallback;
  }
  bool flag(int field) const { return get<uint8_t>(field); }
  std::vector<int> integers(int field) const;
  std::string_view text(int field) const { return list(field, 1); }

 private:
  /// Zero if the field is absent.
  size_t find(int field) const;
  std::string_view list(int field, size_t item_size) const;
  std::string_view bytes(int64_t at, uint64_t count) const;

  template <typename T>
  T read(int64_t at) const {
    T value;
    std::memcpy(&value, bytes(at, sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view file_;
  size_t position_ = 0;
};

/// The number or boolean under `key` in a FlexBuffers map, as custom operators have.
std::optional<double> flexbuffer_number(std::string_view map, std::string_view key);

}  // namespace nncore
