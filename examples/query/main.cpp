// A filter and an aggregate over nullable columns in Arrow's layout, batch by batch as a query engine runs
// them:
//
//   SELECT count(*), count(price), sum(price * quantity), max(price) FROM orders
//   WHERE quantity >= 10 AND day BETWEEN 100 AND 190
//
// One kernel makes a selection vector, and a second aggregates the rows in it. The answer is checked against
// a loop over rows.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <loopsmith/loopsmith.hpp>

namespace ls = loopsmith;
using std::int32_t;
using std::int64_t;
using std::size_t;
using std::uint32_t;
using std::uint8_t;

namespace {

/// Row i is null unless bit i of `validity` is set. The value of a null row is arbitrary.
struct Column {
  std::vector<int32_t> values;
  std::vector<uint8_t> validity;

  [[nodiscard]] bool is_valid(size_t row) const { return (validity[row / 8] >> (row % 8) & 1) != 0; }
};

struct Orders {
  Column quantity;
  Column day;
  Column price;  // In cents.
};

struct Filter {
  int32_t least_quantity;
  int32_t first_day;
  int32_t last_day;

  [[nodiscard]] auto key() const { return std::tuple(least_quantity, first_day, last_day); }
};

constexpr int32_t lowest = std::numeric_limits<int32_t>::lowest();

struct Answer {
  size_t rows = 0;
  int64_t prices = 0;
  int64_t revenue = 0;
  int32_t highest_price = lowest;

  bool operator==(const Answer&) const = default;
};

using Validity = ls::PackedIn<bool, 1>;

// A comparison with a null is not true, so such a row fails.
const ls::Kernel select_rows{
    "select_rows", [](const Filter& filter, ls::Kept<uint32_t> rows, ls::In<int32_t> quantity,
                      Validity has_quantity, ls::In<int32_t> day, Validity has_day) {
      const ls::Mask passes =
          quantity >= filter.least_quantity && day >= filter.first_day && day <= filter.last_day;
      rows.keep(has_quantity && has_day && passes, ls::index<uint32_t>());
    }};

// This loop runs over the selection vector, so the columns are tables. Aggregates pass over nulls.
const ls::Kernel aggregate{
    "aggregate", [](ls::Result<int64_t> prices, ls::Result<int64_t> revenue, ls::Result<int32_t> highest,
                    ls::In<uint32_t> selected, ls::Uniform<uint32_t> first_row, ls::Table<int32_t> quantity,
                    ls::Table<int32_t> price, ls::Table<uint8_t> price_validity) {
      const ls::Value<uint32_t> row = first_row + selected;
      const ls::Mask has_price = (ls::cast<uint32_t>(price_validity[row / 8]) >> (row % 8) & 1) != 0;
      prices = ls::count(has_price);
      revenue =
          ls::sum(ls::select(has_price, ls::cast<int64_t>(price[row]) * ls::cast<int64_t>(quantity[row]), 0));
      highest = ls::max_of(ls::select(has_price, price[row], lowest));
    }};

Answer by_batches(const Orders& orders, const Filter& filter) {
  // Not a multiple of 8: a batch may start at any bit of a bitmap.
  constexpr size_t batch = 4001;
  const auto select = ls::specialize(select_rows, filter);
  const auto add_up = ls::specialize(aggregate);
  const auto& [quantity, day, price] = orders;

  Answer total;
  std::vector<uint32_t> selection(batch);
  for (size_t first = 0; first < day.values.size(); first += batch) {
    Answer part;
    select(selection.data(), &part.rows, &quantity.values[first], quantity.validity.data(), first,
           &day.values[first], day.validity.data(), first, std::min(batch, day.values.size() - first));
    add_up(&part.prices, &part.revenue, &part.highest_price, std::span(selection).first(part.rows),
           static_cast<uint32_t>(first), quantity.values, price.values, price.validity);
    total = {total.rows + part.rows, total.prices + part.prices, total.revenue + part.revenue,
             std::max(total.highest_price, part.highest_price)};
  }
  return total;
}

Answer by_rows(const Orders& orders, const Filter& filter) {
  const auto& [quantity, day, price] = orders;
  Answer total;
  for (size_t row = 0; row < day.values.size(); ++row) {
    if (!day.is_valid(row) || day.values[row] < filter.first_day || day.values[row] > filter.last_day)
      continue;
    if (!quantity.is_valid(row) || quantity.values[row] < filter.least_quantity) continue;
    ++total.rows;
    if (!price.is_valid(row)) continue;
    ++total.prices;
    total.revenue += int64_t{price.values[row]} * quantity.values[row];
    total.highest_price = std::max(total.highest_price, price.values[row]);
  }
  return total;
}

/// An eighth of the rows are null.
Column random_column(std::mt19937& random, size_t rows, int32_t highest) {
  Column column{std::vector<int32_t>(rows), std::vector<uint8_t>((rows + 7) / 8)};
  for (int32_t& value : column.values) value = static_cast<int32_t>(1 + random() % highest);
  for (uint8_t& bits : column.validity) {
    const auto three = random();
    bits = static_cast<uint8_t>(three | three >> 8 | three >> 16);
  }
  return column;
}

Answer timed(const char* method, Answer (*query)(const Orders&, const Filter&), const Orders& orders) {
  const auto start = std::chrono::steady_clock::now();
  const Answer answer = query(orders, {.least_quantity = 10, .first_day = 100, .last_day = 190});
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  std::printf("%-28s %6.2f ms\n", method, taken.count());
  return answer;
}

}  // namespace

int main() try {
  constexpr size_t rows = 1'000'000;
  std::mt19937 random;
  const Orders orders{random_column(random, rows, 50), random_column(random, rows, 365),
                      random_column(random, rows, 10'000'000)};
  const Answer answer = timed("kernels, with compilation", by_batches, orders);
  if (answer != timed("a loop over rows", by_rows, orders)) throw std::runtime_error("the answers differ");
  std::printf("%zu of %zu rows pass; %s have a price; revenue %s; highest price %d\n", answer.rows, rows,
              std::to_string(answer.prices).c_str(), std::to_string(answer.revenue).c_str(),
              answer.highest_price);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
