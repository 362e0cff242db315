// A sparse tensor is a tree with a level for each axis, and one more for each axis that is cut into
// blocks. A compressed level lists the children of each node. The leaves are the stored values.
#include "formats/sparse.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "graph/region.h"

namespace nncore {
namespace {

int64_t list_entry(tflite::IndexList type, const void* list, int64_t at) {
  NNCORE_REQUIRE(list && type >= tflite::IndexList_Int32List && type <= tflite::IndexList_UInt8List,
                 "a sparse axis has no indices");
  const auto entry = [&](const auto* typed) -> int64_t {
    return element(typed->values(), at, "sparse entry");
  };
  return type == tflite::IndexList_Int32List ? entry(static_cast<const tflite::Int32List*>(list))
         : type == tflite::IndexList_UInt16List
             ? entry(static_cast<const tflite::UInt16List*>(list))
             : entry(static_cast<const tflite::UInt8List*>(list));
}

class Expansion {
 public:
  Expansion(const tflite::Sparsity& sparsity, std::string_view values, const Tensor& dense)
      : sparsity_(sparsity), values_(values), dense_(dense), levels_(dense.shape) {
    std::vector<int> order = to_vector(sparsity.traversal_order(), 2 * kMaxRank, "sparse axes");
    for (const int axis : to_vector(sparsity.block_map(), kMaxRank, "blocked axes")) {
      const int level =
          std::find(order.begin(), order.end(), levels_.extents.size()) - order.begin();
      const int block = element(sparsity.levels(), level, "sparse axis")->dense_size();
      NNCORE_REQUIRE(
          size_t(axis) < dense.shape.size() && block > 0 && levels_.extents[axis] % block == 0,
          "blocks of ", block, " do not fit axis ", axis, " of ", dense);
      levels_.extents.push_back(block);
      levels_.strides.push_back(int64_t{levels_.strides[axis]});
      levels_.narrow(axis, 0, levels_.extents[axis] / block, block);
    }
    std::vector<int> axes(levels_.extents.size());
    std::iota(axes.begin(), axes.end(), 0);
    NNCORE_REQUIRE(std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end()) &&
                       count_of(sparsity.levels()) == axes.size(),
                   "the sparse axes do not fit ", dense);
    levels_ = levels_.permuted(order);
  }

  /// `node` counts through its level.
  void visit(size_t level, int64_t node, int64_t offset) const {
    if (level == levels_.extents.size()) {
      const size_t size = size_of(dense_.type);
      NNCORE_REQUIRE(uint64_t(node) < values_.size() / size, "a sparse tensor has too few values");
      std::memcpy(dense_.data<char>() + offset * size, &values_[node * size], size);
      return;
    }
    const tflite::SparseLevel& stored = *sparsity_.levels()->Get(level);
    const int64_t extent = levels_.extents[level], stride = levels_.strides[level];
    if (!stored.is_compressed()) {
      for (int64_t i = 0; i < extent; ++i) visit(level + 1, node * extent + i, offset + i * stride);
      return;
    }
    const int64_t first = list_entry(stored.segments_type(), stored.segments(), node);
    const int64_t end = list_entry(stored.segments_type(), stored.segments(), node + 1);
    NNCORE_REQUIRE(end - first <= extent, "a sparse axis has too many indices");
    for (int64_t child = first; child < end; ++child) {
      const int64_t i = list_entry(stored.indices_type(), stored.indices(), child);
      NNCORE_REQUIRE(i >= 0 && i < extent, "sparse index ", i, " is out of range");
      visit(level + 1, child, offset + i * stride);
    }
  }

 private:
  const tflite::Sparsity& sparsity_;
  std::string_view values_;
  const Tensor& dense_;
  Region levels_;
};

}  // namespace

void expand_sparse(const tflite::Sparsity& sparsity, std::string_view values, const Tensor& dense) {
  Expansion(sparsity, values, dense).visit(0, 0, 0);
}

}  // namespace nncore
