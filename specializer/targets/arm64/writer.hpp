// The A64 instructions behind vector::CodeWriter. x16 and x17 are the writer's own, for addresses and numbers
// that an instruction has no room for. x18 belongs to the platform.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "specializer/targets/arm64/instructions.hpp"
#include "specializer/vector/workspace.hpp"

namespace loopsmith::arm64 {

/// x0 to x15 and x19 to x28, and all the vector registers.
inline constexpr PerBank<RegisterSet> allocatable{{0x1FF8'FFFF, 0, 0xFFFF'FFFF, 0}};

/// Thrown if the code is longer than a conditional jump or a load of a constant can reach.
struct OutOfReach {};

/// Thrown if the pinned registers leave no run of them for a structure access.
struct NoList {};

class Writer final : public CodeWriter {
 public:
  /// With `is_far`, everything relative takes a longer form that reaches 16 MiB.
  Writer(const Abi& abi, bool is_far) : abi_(&abi), is_far_(is_far) {}

  [[nodiscard]] Slots& slots() { return slots_; }
  /// Adds the epilogue, the constants and the prologue.
  [[nodiscard]] Code finish();

  void begin(Workspace& workspace) override;
  [[nodiscard]] std::size_t size() const override { return sizeof(Word) * words_.size(); }
  void load(Register to, const Address& from) override { access(true, to, from); }
  void store(const Address& to, Register from) override { access(false, from, to); }
  void broadcast(Register to, const Address& from, int size) override;
  void insert(Register to, int at, const Address& from, int size) override;
  void join(Register low, Register high, int size) override;
  void copy(Register to, Register from) override;
  void clear(Register vector) override { put(S::clear | vector.number); }
  void load_constant(Register to, std::uint32_t constant) override;
  void write_native(SequenceEmitter& sequence, Reg reg) override;

  void set(Register to, std::int64_t number) override;
  void take_address(Register to, const Address& address) override;
  void compute_in(Lane lane, Op op, Register to, Register a, Scalar b) override;
  void copy_if(Lane lane, Op op, Register a, Scalar b, bool negates, Register to, Register from) override;
  [[nodiscard]] Label new_label() override;
  void bind(Label label) override;
  void begin_main_loop() override;
  void jump(Label label) override { put_relative(S::b | 0, label); }
  void jump_if(Condition condition, Register a, Scalar b, Label label) override;
  void jump_if_none(Register mask, Register scratch, Label label) override;

 private:
  /// An instruction that reaches `offset` bytes past a label.
  struct Reference {
    std::size_t position;
    Label label;
    int offset;
  };

  void put(Word word);
  void put_relative(Word word, Label label, int offset = 0);
  void branch(Word word, Word opposite, Label label);
  /// `to = from + number`, where register 31 is the stack pointer.
  void add_number(unsigned to, unsigned from, int number);
  void point_to(unsigned to, const Address& appendix);
  /// A register with the base of an address, to which its offset is yet to be added.
  unsigned base_of(Address& address);
  /// Likewise with the offset added, and then with the index too.
  unsigned offset_base(Address address);
  unsigned whole_address(const Address& address);
  unsigned in_register(Scalar scalar);
  void compare(Register a, Scalar b, Lane lane = Lane::u64);
  void access(bool loads, Register reg, Address address);
  bool pair_with_previous(bool loads, unsigned reg, unsigned base, int offset);
  void save_or_restore(bool restores);
  void resolve(const Reference& reference);

  // structures.cpp
  void plan_lists();
  [[nodiscard]] int find_list(std::span<const Reg> values, int most) const;
  void reserve(RegisterSet registers);
  std::optional<Register> place_in_list(SequenceEmitter& sequence, Reg reg, Reg tied);
  void write_structure(Reg reg);
  [[nodiscard]] RegisterSet to_save(Bank bank) const;

  const Abi* abi_;
  bool is_far_;
  Workspace* w_ = nullptr;
  Slots slots_;
  Scratch<Word> words_;
  Scratch<std::size_t> labels_;
  Scratch<Reference> references_;
  Label constants_ = {};
  Label tables_ = {};
  std::size_t block_ = 0;  // The first word after the last label.

  /// A register and an offset.
  struct Place {
    unsigned base = 0;
    int offset = 0;
    friend bool operator==(Place, Place) = default;
  };
  std::optional<Place> in_x17_;  // The reads of a gather share their table's address.

  std::map<Reg, std::pair<Reg, int>> wishes_;  // By value: a structure store, and a place in its list.
  std::map<Reg, int> lists_;                   // By store: the first of the registers set aside for it.
  RegisterSet reserved_ = 0;                   // All of those.
  RegisterSet clobbered_ = 0;                  // In lists, without the allocator's knowledge.
  struct {
    Reg first_channel = no_reg;
    int first_register = 0;
    std::size_t end = 0;
  } last_load_;
};

}  // namespace loopsmith::arm64
