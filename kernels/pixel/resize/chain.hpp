// Passes that hand rows to one another through small rings, which stay in cache. Rows are pulled: a pass asks
// for those that it is about to read, and whoever produces them runs then, unless the ring still has them.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <loopsmith/function.hpp>
#include <loopsmith/pixel/resize.hpp>

#include "kernels/pixel/box.hpp"
#include "kernels/pixel/image.hpp"

namespace loopsmith::pixel::detail {

/// Rows are produced in groups that start at multiples of this. Those of a group are evenly spaced in memory.
inline constexpr std::int64_t group_rows = 4;

/// A pass reads at most this many rows of one input in one call.
inline constexpr std::int64_t most_rows_at_once = 16;

/// Columns or rows, from `begin` up to `end`.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] std::int64_t size() const { return end - begin; }
  [[nodiscard]] Span operator&(Span other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

/// The index of a Buffer in its Chain.
using BufferId = std::size_t;

class Run;

/// One loop, or a few that take turns. It counts columns and rows as its first output does.
class Pass {
 public:
  Pass(std::int64_t columns, std::int64_t rows) : width(columns), height(rows) {}
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  virtual ~Pass() = default;

  /// The elements or the rows of an input that are read to produce these.
  [[nodiscard]] virtual Span columns_read(std::size_t input, Span columns) const = 0;
  [[nodiscard]] virtual Span rows_read(std::size_t input, Span rows) const = 0;

  /// Produces rows of one group, or any rows if it reads only the source and writes only the destination.
  virtual void produce(Run& run, Span columns, Span rows) const = 0;

  std::int64_t width;
  std::int64_t height;
  Granule granule;  ///< What it produces starts at multiples of this, and ends there or at its size.
  std::vector<BufferId> inputs;
  std::vector<BufferId> outputs;
  std::vector<DynamicFunction> functions;
  std::size_t workspace_bytes = 0;  ///< For its own use while it produces.
  std::size_t workspace_offset = 0;
  std::size_t index = 0;  ///< In its Chain.
};

/// The rows of one component.
struct Buffer {
  enum class Home : std::uint8_t { source, ring, destination };

  Home home = Home::ring;
  Component shape;           ///< Against the columns and rows of its producer.
  std::size_t producer = 0;  ///< Unless it is in the source.
  // Of a ring:
  std::size_t offset = 0;
  std::int64_t stride = 0;
  std::uint32_t rows = 0;
};

/// Once finished it is immutable, but for its store of memory for runs.
class Chain {
 public:
  static constexpr std::size_t most_passes = 48;

  explicit Chain(const ImageShape& source) : source_(source) {}
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  ~Chain();

  [[nodiscard]] BufferId add_source(const Component& component);
  /// Gives the pass a ring for each of `shapes` as its outputs.
  const Pass& add(std::unique_ptr<Pass> pass, std::span<const Component> shapes);
  /// Names the buffers that hold the components of the result. They become the planes of the destination if
  /// `in_destination`, and otherwise are there to be read with Run::need.
  void finish(const ImageShape& shape, std::span<const BufferId> results, bool in_destination);

  [[nodiscard]] const ImageShape& destination() const { return destination_; }
  [[nodiscard]] const ImageShape& source() const { return source_; }
  [[nodiscard]] std::span<const BufferId> results() const { return results_; }
  [[nodiscard]] std::vector<DynamicFunction> functions() const;
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }

  /// The rows of the source that these rows of the result need.
  [[nodiscard]] Span source_rows_for(Span rows) const;

  /// Writes rows of the destination.
  void run(const ImageView& destination, const ConstImageView& source, Span rows) const;

 private:
  friend class Run;

  /// What each pass is to produce.
  struct Demand {
    std::array<Span, most_passes> columns = {};
    std::array<Span, most_passes> rows = {};
    Span source_rows;
  };

  [[nodiscard]] Demand demand_for(const Box& box) const;
  void size_rings();
  [[nodiscard]] std::byte* borrow_scratch() const;
  void return_scratch(std::byte* scratch) const;

  ImageShape destination_;
  ImageShape source_;
  std::vector<Buffer> buffers_;
  std::vector<std::unique_ptr<Pass>> passes_;  // Producers come before their consumers.
  std::vector<BufferId> results_;
  std::vector<Component> result_shapes_;                    // Against the pixels of the result.
  std::array<std::int64_t, most_passes> ring_groups_ = {};  // How many groups the rings of each pass hold.
  /// The rows of the result that are written in all planes before any plane goes on.
  std::int64_t step_rows_ = 0;
  std::size_t scratch_bytes_ = 0;
  mutable std::array<std::atomic<std::byte*>, 256> spare_scratch_ = {};
};

/// The state of one thread on its way through a box of the result.
class Run {
 public:
  /// `destination` is null if the results stay in their rings.
  Run(const Chain& chain, const ImageView* destination, const ConstImageView& source, const Box& box);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { chain_->return_scratch(scratch_); }

  /// Makes these rows of a buffer readable, until other rows of its producer are needed.
  void need(BufferId id, Span rows);
  /// Has the producer of a buffer in the destination write these rows of it.
  void write(BufferId id, Span rows);

  [[nodiscard]] std::byte* row(BufferId id, std::int64_t y) const {
    const Buffer& buffer = chain_->buffers_[id];
    if (buffer.home != Buffer::Home::ring) {
      const Plane<void> plane = plane_of(buffer);
      return static_cast<std::byte*>(plane.data) + y * plane.stride;
    }
    return scratch_ + buffer.offset + static_cast<std::uint32_t>(y) % buffer.rows * buffer.stride;
  }

  /// Between the rows of a group.
  [[nodiscard]] std::ptrdiff_t stride(BufferId id) const {
    const Buffer& buffer = chain_->buffers_[id];
    return buffer.home == Buffer::Home::ring ? static_cast<std::ptrdiff_t>(buffer.stride)
                                             : plane_of(buffer).stride;
  }

  [[nodiscard]] std::byte* workspace(const Pass& pass) const { return scratch_ + pass.workspace_offset; }
  /// A number that the pass keeps from one call to the next, such as what its workspace holds. It starts at
  /// -1.
  [[nodiscard]] std::int64_t& note(const Pass& pass) { return notes_[pass.index]; }
  [[nodiscard]] const ConstImageView& source() const { return *source_; }
  [[nodiscard]] const ImageView& destination() const { return *destination_; }

 private:
  [[nodiscard]] Plane<void> plane_of(const Buffer& buffer) const {
    return planes_[(buffer.home == Buffer::Home::source ? 0 : 4) + buffer.shape.plane];
  }

  void produce_group(std::size_t pass, std::int64_t group);

  const Chain* chain_;
  const ImageView* destination_;
  const ConstImageView* source_;
  std::array<Plane<void>, 8> planes_;  // Those of the source, which are only read, then of the destination.
  Chain::Demand demand_;
  std::array<Span, Chain::most_passes> held_ = {};  // The groups in the rings of each pass.
  std::array<std::int64_t, Chain::most_passes> notes_;
  std::byte* scratch_;
};

}  // namespace loopsmith::pixel::detail
