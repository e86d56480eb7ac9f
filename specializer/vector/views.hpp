// A lowered value is a view: for each byte of an element, where that byte already is. Swizzles, extensions,
// truncations and interleaved access only edit views. Instructions appear when an operation asks for a view
// in some layout, and then all the moves so far are one shuffle.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "specializer/vector/layout.hpp"
#include "specializer/vector/scalars.hpp"

namespace loopsmith::vector {

/// Where one byte of each element is: at an offset into a holder (some registers, or memory), in a literal,
/// or anywhere, because it does not matter.
struct ByteSource {
  static constexpr std::uint32_t no_holder = 0;
  static constexpr std::uint32_t literal_holder = 1;
  static constexpr std::uint32_t most_holders = 1U << 18U;

  std::uint32_t holder : 18 = no_holder;
  std::uint32_t offset : log2_of(largest_value) = 0;

  static constexpr ByteSource literal(std::uint64_t byte) {
    return {literal_holder, static_cast<std::uint8_t>(byte)};
  }
  [[nodiscard]] constexpr bool is_literal() const { return holder == literal_holder; }
  [[nodiscard]] constexpr bool is_held() const { return holder > literal_holder; }
  friend constexpr bool operator==(ByteSource, ByteSource) = default;
};

/// A list of registers, by its position in Views.
struct Registers {
  std::uint32_t first = 0;
};

/// The sources of all the bytes of an element. Only those of a wide one need memory of their own.
class ByteSources {
 public:
  explicit ByteSources(int count = 0) : count_(count) {
    if (count > few) many_.resize(count);
  }

  [[nodiscard]] ByteSource* begin() { return count_ > few ? many_.data() : few_.data(); }
  [[nodiscard]] const ByteSource* begin() const { return count_ > few ? many_.data() : few_.data(); }
  [[nodiscard]] const ByteSource* end() const { return begin() + count_; }
  [[nodiscard]] int size() const { return count_; }
  [[nodiscard]] const ByteSource& operator[](int i) const { return begin()[i]; }

 private:
  static constexpr int few = 32;

  int count_;
  std::array<ByteSource, few> few_ = {};
  Scratch<ByteSource> many_;
};

struct View {
  int lane_size = 0;
  int channels = 0;
  ByteSources bytes = ByteSources(lane_size * channels);

  /// The last layout that it was asked for in, or made in.
  Layout ready_layout = {};
  Registers ready = {};

  [[nodiscard]] ByteSource at(int channel, int byte) const { return bytes[channel * lane_size + byte]; }

  /// A view whose byte b of channel c is `source(c, b)`.
  template <class Function>
  [[nodiscard]] static View of(int lane_size, int channels, Function source) {
    View view{lane_size, channels};
    ByteSource* next = view.bytes.begin();
    for (int c = 0; c < channels; ++c) {
      for (int b = 0; b < lane_size; ++b) *next++ = source(c, b);
    }
    return view;
  }

  /// The channels of this and then those of `other`. Masks of different sizes take the larger.
  [[nodiscard]] View followed_by(const View& other) const {
    return of(std::max(lane_size, other.lane_size), channels + other.channels, [&](int c, int b) {
      return c < channels ? at(c, b % lane_size) : other.at(c - channels, b % other.lane_size);
    });
  }

  /// With lanes cut down to `size` bytes, or filled up with `fill`.
  [[nodiscard]] View resized(int size, ByteSource fill = ByteSource::literal(0)) const {
    if (size == lane_size) return *this;
    return of(size, channels, [&](int c, int b) { return b < lane_size ? at(c, b) : fill; });
  }

  /// A mask with lanes of another size: all its bytes are alike.
  [[nodiscard]] View as_mask_of(int size) const {
    return size == lane_size ? *this : of(size, channels, [&](int c, int b) { return at(c, b % lane_size); });
  }
};

class Views {
 public:
  Views(Selector& selector, const Geometry& geometry);

  [[nodiscard]] Layouts& layouts() { return layouts_; }
  [[nodiscard]] Reg reg(Registers list, int i) const { return registers_[list.first + i]; }

  /// A view of `channels` in `layout`, whose register i is `make(i)`.
  template <class Make>
  [[nodiscard]] View define(const Layout& layout, int channels, Make make) {
    return held_in(layout, channels, collect(layout.registers(), make));
  }

  /// `extent` bytes from `offset` into a stream. No load strays outside them.
  struct Memory {
    std::uint32_t stream = 0;
    int offset = 0;
    int extent = 0;
    Level level = Level::call;
    std::uint16_t tap = 0;
    Reg address = no_reg;  ///< A word that stands in for the stream's pointer.
  };

  /// Each element begins `skipped` bytes after its offset in `order`.
  [[nodiscard]] View in_memory(Type type, ElementOrder order, const Memory& memory, int skipped = 0);

  /// A byte of a register, and the byte of an element that belongs there.
  struct Wanted {
    int place;
    int element;
    int offset;
  };
  /// Sets the picks for some bytes. `zeros` has a bit for each byte that has to be zero afterwards.
  using Reader = std::function<void(std::span<const Wanted> bytes, std::uint64_t zeros, ByteMap& map)>;
  static constexpr int longest_reach = 256;
  /// A holder of up to `longest_reach` bytes for each element, which only `reader` can find.
  [[nodiscard]] std::uint32_t add_reader(Reader reader);

  /// The registers of `view` in `layout`.
  Registers in_layout(View& view, const Layout& layout);

  /// Likewise as a view, so that later shuffles start from there.
  [[nodiscard]] View moved_to(View& view, const Layout& layout) {
    return held_in(layout, view.channels, in_layout(view, layout));
  }

  /// Likewise with the lanes sign-extended to those of the layout.
  [[nodiscard]] View sign_extended(const View& view, const Layout& layout);
  /// The same, if the target has an extension that gives each register, so that it takes no shift.
  [[nodiscard]] std::optional<View> sign_extended_directly(const View& view, const Layout& layout);

  /// `size` bytes from `offset` of the elements laid end to end, as they are stored at this rate.
  Reg in_sequence(const View& view, int offset, int size, Rate rate = {});

  /// A register of a table in memory: the bytes at these offsets, again after every `period`.
  Reg table_register(const View& table, std::span<const int> offsets, int period);

  /// Register `index` of `view` in `layout`, if its bytes are in place without any shuffle.
  [[nodiscard]] std::optional<Reg> find(const View& view, const Layout& layout, int index);

  /// Where an element's lane begins in the array that the whole view is read from, if there is one.
  [[nodiscard]] std::optional<int> offset_in_array(const View& view, int channel, int element) const;
  /// An element of one channel in a general register, if it lies in an array as it is.
  [[nodiscard]] std::optional<Word> fetch_lane(const View& view, int element) const;
  /// A load of that array with the bytes from `start` up to `end`, which may move `start` back.
  [[nodiscard]] std::optional<Reg> load_around(const View& view, int& start, int end);
  /// The layout that a view of one channel is in without any shuffle, if it has gaps between its lanes.
  [[nodiscard]] std::optional<Layout> sparse_layout(const View& view) const;

 private:
  /// Registers, or memory that is loaded as needed.
  struct Holder {
    ElementOrder order = no_order;
    std::uint8_t repeats = 0;
    std::uint8_t channels = 0;  ///< Of an element in memory.
    Registers registers = {};
    std::optional<Memory> memory = {};
    std::uint16_t reader = 0;  // Counted from 1.
    bool periodic = false;
  };

  /// A byte of a holder.
  struct Address {
    std::uint32_t holder;
    int offset;
  };

  /// The bytes wanted in one register. If `size` is less than its width, each span is like the first.
  struct Addresses : std::array<Address, widest_register> {
    explicit Addresses(int bytes) : size(bytes) {
      std::fill_n(begin(), bytes, Address{ByteSource::no_holder, 0});
    }
    int size;
  };

  template <class Make>
  Registers collect(int count, Make make) {
    const Registers list{static_cast<std::uint32_t>(registers_.size())};
    registers_.resize(registers_.size() + count);
    for (int i = 0; i < count; ++i) {
      const Reg made = make(i);
      registers_[list.first + i] = made;
    }
    return list;
  }

  std::uint32_t add(Holder holder);
  [[nodiscard]] std::optional<int> offset_in_memory(const View& view, int channel, int element) const;
  /// How many bytes of each register have to be worked out for `view` in `layout`.
  [[nodiscard]] int period_of(const View& view, const Layout& layout) const;
  View held_in(const Layout& layout, int channels, Registers list);
  [[nodiscard]] Address address_of(ByteSource source, int element) const;
  /// The registers of one constant, or of elements that lie in memory just as `layout` wants them.
  /// These are most operands, and need no plan.
  std::optional<Registers> without_planning(const View& view, const Layout& layout);
  /// Fills `wanted_` with the bytes of each register of `layout`.
  void plan(const View& view, const Layout& layout, int period);
  [[nodiscard]] std::optional<Reg> in_place(const Addresses& wanted);
  Reg assemble(const Addresses& wanted);
  /// Sets the picks of `map` that `wanted` takes from the memory that its byte `first` is in.
  void load_windows(const Addresses& wanted, int first, ByteMap& map);
  /// Whether `wanted` interleaves three or more holders, or two that have half of its bytes each.
  [[nodiscard]] static bool are_planes(const Addresses& wanted);
  bool add_constant_plane(const Addresses& wanted, ByteMap& map);
  void load_spans(const Addresses& wanted, int first, ByteMap& map);
  void call_reader(const Addresses& wanted, int first, ByteMap& map);
  /// `size` consecutive bytes, in lanes of `from` bytes that become lanes of `to`.
  struct Run {
    int size;
    int from;
    int to;
  };
  [[nodiscard]] std::optional<Run> run_in(const Addresses& wanted, bool with_sign) const;
  std::optional<Reg> extended(Reg narrow, const Run& run, bool with_sign);
  std::optional<Reg> load_whole(const Addresses& wanted, bool with_sign);
  std::optional<Reg> extend_part(const Addresses& wanted, bool with_sign);
  std::optional<Reg> sign_extension(const Addresses& wanted);
  Reg load(Memory memory, int offset, int size, bool broadcast);

  Selector* selector_;
  Layouts layouts_;
  Scratch<Holder> holders_;
  Scratch<Reg> registers_;
  Scratch<Addresses> wanted_;
  std::vector<Reader> readers_;
};

}  // namespace loopsmith::vector
