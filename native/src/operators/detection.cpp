// The last operator of SSD detectors: it decodes boxes, and drops those that overlap a better one.
#include <algorithm>

#include "operators/checks.h"
#include "operators/kinds.h"

namespace nncore {
namespace {

struct Box {
  float top, left, bottom, right;

  float area() const { return (bottom - top) * (right - left); }
};

/// Intersection over union.
float overlap(const Box& a, const Box& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float both = std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0f) *
                     std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0f);
  return both / (a.area() + b.area() - both);
}

struct Candidate {
  float score;
  int index;  ///< Of an anchor or of a class.

  /// Of equal scores, the first wins.
  bool operator<(const Candidate& other) const {
    return score != other.score ? score < other.score : index > other.index;
  }
};

struct Detection {
  Box box;
  float score;
  int anchor, label;
};

/// The options, and room to work in. The inputs are the boxes, their scores and the anchors. The
/// output is all boxes, all classes, all scores and the count.
struct Detector {
  int classes, most, most_per_class, labels_per_box;
  bool by_class;
  float least_score, most_overlap;
  float scales[4];  ///< Of y, x, height and width.

  std::vector<Candidate> candidates = {};
  std::vector<Detection> kept = {}, found = {};

  int slots() const { return most * labels_per_box; }
};

class Detecting {
 public:
  explicit Detecting(const Operation& op)
      : op_(op), d_(*op.own<std::shared_ptr<Detector>>()), scores_(op.inputs[1]) {}

  void run() {
    d_.found.clear();
    d_.by_class ? detect_by_class() : detect_best_classes();
    float* boxes = op_.output.data<float>();
    float *labels = boxes + 4 * d_.slots(), *scores = labels + d_.slots();
    std::fill_n(boxes, op_.output.elements(), 0);
    const size_t used = d_.by_class ? 1 : std::min(d_.labels_per_box, d_.classes);
    for (size_t i = 0; i < d_.found.size(); ++i) {
      const size_t slot = d_.by_class ? i : i / used * d_.labels_per_box + i % used;
      std::memcpy(boxes + 4 * slot, &d_.found[i].box, sizeof(Box));
      labels[slot] = d_.found[i].label;
      scores[slot] = d_.found[i].score;
    }
    scores[d_.slots()] = d_.found.size() / used;
  }

 private:
  void detect_by_class() {
    for (int label = 0; label < d_.classes; ++label) {
      suppress(label, 1, std::min(d_.most_per_class, d_.most));
      for (Detection detection : d_.kept) {
        detection.label = label;
        const auto is_worse = [&](const Detection& other) { return other.score < detection.score; };
        d_.found.insert(std::find_if(d_.found.begin(), d_.found.end(), is_worse), detection);
        if (static_cast<int>(d_.found.size()) > d_.most) d_.found.pop_back();
      }
    }
  }

  void detect_best_classes() {
    suppress(0, d_.classes, d_.most);
    for (const Detection& detection : d_.kept) {
      d_.candidates.clear();
      for (int label = 0; label < d_.classes; ++label) {
        const float score = real_at(scores_, score_offset(detection.anchor, label));
        d_.candidates.push_back({std::isnan(score) ? -HUGE_VALF : score, label});
      }
      std::make_heap(d_.candidates.begin(), d_.candidates.end());
      for (int i = 0; i < std::min(d_.labels_per_box, d_.classes); ++i) {
        const Candidate best = take_best();
        d_.found.push_back({detection.box, best.score, detection.anchor, best.index});
      }
    }
  }

  /// Keeps up to `most` boxes by their best score among `count` classes. Few are ever looked at, so
  /// they are sorted and decoded only on demand.
  void suppress(int first_label, int count, size_t most) {
    d_.candidates.clear();
    with_type(scores_.type, [&](auto best) {
      const Encoding encoding = encoding_of(scores_);
      for (int anchor = 0, anchors = scores_.shape[1]; anchor < anchors; ++anchor) {
        const auto* row = scores_.data<decltype(best)>() + score_offset(anchor, first_label);
        best = row[0];
        for (int i = 1; i < count; ++i) best = std::max(best, row[i]);
        const float score = encoding.decode(best);
        if (score >= d_.least_score) d_.candidates.push_back({score, anchor});
      }
    });
    std::make_heap(d_.candidates.begin(), d_.candidates.end());
    d_.kept.clear();
    while (!d_.candidates.empty() && d_.kept.size() < most) {
      const Candidate best = take_best();
      const Box box = decode(best.index);
      const auto hides = [&](const Detection& d) { return overlap(d.box, box) > d_.most_overlap; };
      if (std::none_of(d_.kept.begin(), d_.kept.end(), hides)) {
        d_.kept.push_back({box, best.score, best.index, 0});
      }
    }
  }

  Candidate take_best() {
    std::pop_heap(d_.candidates.begin(), d_.candidates.end());
    const Candidate best = d_.candidates.back();
    d_.candidates.pop_back();
    return best;
  }

  /// A class for the background may come first.
  int score_offset(int anchor, int label) const {
    return (anchor + 1) * scores_.shape[2] - d_.classes + label;
  }

  Box decode(int index) const {
    const Tensor& boxes = op_.input();
    const auto given = [&](int i) -> double {
      return static_cast<float>(real_at(boxes, index * boxes.shape[2] + i));
    };
    const auto anchor = [&](int i) -> float { return real_at(op_.inputs[2], index * 4 + i); };
    const auto centre = [&](int i) -> float {
      return given(i) / d_.scales[i] * anchor(i + 2) + anchor(i);
    };
    const auto half = [&](int i) -> float {
      return 0.5 * std::exp(given(i) / d_.scales[i]) * anchor(i);
    };
    const float y = centre(0), x = centre(1), half_height = half(2), half_width = half(3);
    return {y - half_height, x - half_width, y + half_height, x + half_width};
  }

  const Operation& op_;
  Detector& d_;
  const Tensor& scores_;
};

Shape configure_detection(const Operation& op) {
  const Detector& d = *op.own<std::shared_ptr<Detector>>();
  const Tensor &boxes = op.input(), &scores = op.inputs[1], &anchors = op.inputs[2];
  NNCORE_LOG(boxes, scores, anchors, d.classes, d.most, d.by_class, d.least_score, d.most_overlap);
  for (const Tensor& input : op.inputs) check_activations(input);
  check_rank(boxes, 3);
  check_rank(scores, 3);
  const int count = boxes.shape[1], background = scores.shape[2] - d.classes;
  NNCORE_REQUIRE(boxes.shape[0] == 1 && boxes.shape[2] >= 4 && scores.shape[0] == 1 &&
                     scores.shape[1] == count && anchors.shape == Shape({count, 4}) &&
                     (background == 0 || background == 1),
                 "boxes ", boxes, ", scores ", scores, " and anchors ", anchors,
                 " do not fit one image with ", d.classes, " classes");
  NNCORE_REQUIRE(d.most_overlap > 0 && d.most_overlap <= 1, "the overlap cannot be ",
                 d.most_overlap);
  return {6 * d.slots() + 1};
}

const Kind kDetection = {configure_detection, [](const Operation& op) { Detecting(op).run(); }};

Detector read_detector(std::string_view options) {
  const auto number = [&](const char* key, std::optional<double> fallback = {}) -> float {
    const std::optional<double> value = flexbuffer_number(options, key);
    NNCORE_REQUIRE(value || fallback, "option ", key, " is missing");
    return value ? *value : *fallback;
  };
  const auto count = [&](const char* key, std::optional<double> fallback = {}) -> int {
    constexpr int kMaxCount = 1 << 20;
    const float value = number(key, fallback);
    NNCORE_REQUIRE(value >= 1 && value <= kMaxCount, key, " must be from 1 to ", kMaxCount);
    return value;
  };
  const bool by_class = number("use_regular_nms", 0);
  return {count("num_classes"),
          count("max_detections"),
          by_class ? count("detections_per_class", 100) : 0,
          count("max_classes_per_detection"),
          by_class,
          number("nms_score_threshold"),
          number("nms_iou_threshold"),
          {number("y_scale"), number("x_scale"), number("h_scale"), number("w_scale")}};
}

Results read_detection(const Call& call) {
  GraphBuilder& graph = call.graph;
  const auto detector = std::make_shared<Detector>(read_detector(call.custom_options));
  check_rank(call.input(), 3);
  const size_t candidates = std::max(call.input().shape[1], detector->classes);
  graph.charge(uint64_t{candidates} * sizeof(Candidate) +
               uint64_t{2 * sizeof(Detection)} * detector->most * detector->labels_per_box);
  const int slots = detector->slots();
  detector->candidates.reserve(candidates);
  detector->kept.reserve(slots);
  detector->found.reserve(slots + 1);

  Parameters p;
  p.own = detector;
  const Value all = graph.add(kDetection, {call.input(0), call.input(1), call.input(2)}, {}, p);
  const auto part = [&](int first, int count, const Shape& shape) {
    return reshaped(graph, sliced(graph, all, 0, first, count), shape);
  };
  return {part(0, 4 * slots, {1, slots, 4}), part(4 * slots, slots, {1, slots}),
          part(5 * slots, slots, {1, slots}), part(6 * slots, 1, {1})};
}

}  // namespace

Operators detection_operators() { return {{"TFLite_Detection_PostProcess", read_detection}}; }

}  // namespace nncore
