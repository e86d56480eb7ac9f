#include "check.h"

enum { length = 37 };

static ls_function* compile(const char* text, int32_t isa, bool in_2d) {
  const ls_options options = {.isa = isa};
  ls_kernel* kernel;
  ls_function* function;
  SUCCEEDS(ls_kernel_parse(text, strlen(text), NULL, &kernel));
  SUCCEEDS((in_2d ? ls_specialize_2d : ls_specialize)(kernel, NULL, 0, &options, &function));
  ls_kernel_free(kernel);
  return function;
}

static void check_scaled(int16_t* dst, const int16_t* src) {
  for (int i = 0; i < length; ++i) CHECK(dst[i] == src[i] * -3 + 5);
  memset(dst, 0, length * sizeof *dst);
}

static void three_kinds_of_call_agree(int32_t isa) {
  ls_function* function =
      compile("out i16 dst; in i16 src; uniform i16 k; uniform u8 b; dst = src * k + i16(b);", isa, false);
  const int16_t k = -3;
  const uint8_t b = 5;
  int16_t src[length];
  int16_t dst[length] = {0};
  for (int i = 0; i < length; ++i) src[i] = (int16_t)(100 * i - 999);
  SUCCEEDS(ls_cache_clear());

  const ls_buffer buffers[] = {{dst, sizeof dst, 0}, {src, sizeof src, 0}, {&k, sizeof k, 0}, {&b, 1, 0}};
  SUCCEEDS(ls_call(function, buffers, 4, length));
  check_scaled(dst, src);

  /* C leaves the rest of a union unspecified, so noise there must not matter. */
  ls_slot slots[5];
  memset(slots, 0xA5, sizeof slots);
  slots[0].pointer = dst;
  slots[1].pointer = src;
  slots[2].i16 = k;
  slots[3].u8 = b;
  slots[4].count = length;
  ls_function_pointer(function)(slots, ls_function_context(function));
  check_scaled(dst, src);

  ls_native native;
  const char* listing;
  if (strcmp(ls_function_isa(function), "scalar") == 0) {
    FAILS(ls_function_native(function, &native), LS_ERROR_NO_CODE, "no machine code");
    FAILS(ls_function_listing(function, &listing), LS_ERROR_NO_CODE, "no machine code");
    CHECK(native == NULL && listing == NULL);
    CHECK(isa != LS_ISA_SCALAR || *ls_function_fallback_reason(function) == '\0');
  } else {
    CHECK(isa != LS_ISA_SCALAR);
    SUCCEEDS(ls_function_native(function, &native));
    ((void (*)(int16_t*, const int16_t*, int16_t, uint8_t, size_t))native)(dst, src, k, b, length);
    check_scaled(dst, src);
    SUCCEEDS(ls_function_listing(function, &listing));
    CHECK(strstr(listing, "ret") != NULL);
  }
  ls_function_free(function);
}

static void rows_may_run_upwards(void) {
  ls_function* function = compile(
      "out u8 dst; in u8 src margins(0, 0, 0, 1); result u32 total; dst = src.at(0, 1) - src;"
      "total = sum(dst);",
      LS_ISA_BEST, true);
  const uint8_t src[3][2] = {{30, 60}, {10, 20}, {1, 2}};
  uint8_t dst[2][2];
  uint32_t total;
  const ls_buffer buffers[] = {{dst, sizeof dst, 2}, {src, sizeof src, -2}, {&total, sizeof total, 0}};
  SUCCEEDS(ls_call_2d(function, buffers, 3, 2, 2));
  CHECK(dst[0][0] == 9 && dst[0][1] == 18 && dst[1][0] == 20 && dst[1][1] == 40 && total == 87);
  FAILS(ls_call(function, buffers, 3, 2), LS_ERROR_ARGUMENT, "two-dimensional");

  ls_argument_info info;
  CHECK(ls_function_argument_count(function) == 3);
  SUCCEEDS(ls_function_argument(function, 1, &info));
  CHECK(strcmp(info.name, "src") == 0 && info.role == LS_IN && info.type == LS_U8 && info.channels == 1);
  CHECK(info.margins[2] == 0 && info.margins[3] == 1 && info.subsampling[0] == 1);
  FAILS(ls_function_argument(function, 3, &info), LS_ERROR_ARGUMENT, "no argument with the number 3");
  ls_function_free(function);
}

static void constants_come_as_text_or_numbers(void) {
  ls_kernel* kernel;
  ls_constant_info info;
  SUCCEEDS(ls_kernel_read(SAMPLES "/fir.loop", &kernel));
  CHECK(ls_kernel_constant_count(kernel) == 1);
  SUCCEEDS(ls_kernel_constant(kernel, 0, &info));
  CHECK(strcmp(info.name, "taps") == 0 && info.type == LS_F32 && info.is_array && info.has_default);
  FAILS(ls_kernel_constant(kernel, 1, &info), LS_ERROR_ARGUMENT, "no constant");

  const double taps[] = {2, -1};
  const ls_binding bindings[] = {{.name = "taps", .text = "2, -1"},
                                 {.name = "taps", .numbers = taps, .count = 2, .type = LS_F64}};
  ls_function* functions[2];
  for (int i = 0; i < 2; ++i) {
    const float in[] = {1, 5, 7};
    float out[2];
    const ls_buffer buffers[] = {{out, sizeof out, 0}, {in, sizeof in, 0}};
    SUCCEEDS(ls_specialize(kernel, &bindings[i], 1, NULL, &functions[i]));
    SUCCEEDS(ls_call(functions[i], buffers, 2, 2));
    CHECK(out[0] == 9 && out[1] == 9);
  }
  CHECK(ls_function_pointer(functions[0]) == ls_function_pointer(functions[1]));
  for (int i = 0; i < 2; ++i) ls_function_free(functions[i]);

  ls_function* function;
  FAILS(ls_specialize(kernel, &(ls_binding){.name = "tap", .text = "1"}, 1, NULL, &function), LS_ERROR_TEXT,
        "did you mean 'taps'");
  CHECK(function == NULL);
  FAILS(ls_specialize(kernel, &(ls_binding){.name = "taps", .count = 1}, 1, NULL, &function),
        LS_ERROR_ARGUMENT, "is null");
  FAILS(ls_specialize(kernel, &(ls_binding){.name = "taps", .numbers = taps, .count = SIZE_MAX}, 1, NULL,
                      &function),
        LS_ERROR_ARGUMENT, "too many");
  FAILS(ls_specialize(kernel, &(ls_binding){.name = "taps", .type = 12}, 1, NULL, &function),
        LS_ERROR_ARGUMENT, "no type with the number 12");
  FAILS(ls_specialize(kernel, NULL, 0, &(ls_options){.isa = -1}, &function), LS_ERROR_ARGUMENT, "no tier");
  ls_kernel_free(kernel);
}

static void faults_in_text_have_a_place(void) {
  const char text[] = "out u8 d;\nd = e;";
  ls_kernel* kernel;
  FAILS(ls_kernel_parse(text, sizeof text - 1, "mine", &kernel), LS_ERROR_TEXT, "mine:2:5: unknown name 'e'");
  CHECK(kernel == NULL && ls_error_line() == 2 && ls_error_column() == 5);
  FAILS(ls_kernel_read(SAMPLES "/absent.loop", &kernel), LS_ERROR_TEXT, "cannot read");
  CHECK(ls_error_line() == 0);
}

static void functions_can_be_called_from_text(void) {
  ls_function* function = compile("inout f32 x; x = tan(x);", LS_ISA_BEST, false);
  float x = 1;
  SUCCEEDS(ls_call(function, &(ls_buffer){&x, sizeof x, 0}, 1, 1));
  CHECK(x > 1.557407F && x < 1.557409F);
  ls_function_free(function);
}

static void an_empty_table_is_refused(void) {
  ls_function* function = compile("out u8 dst; in u8 src; table u8 t[]; dst = t[src];", LS_ISA_SCALAR, false);
  uint8_t data[3] = {9, 0, 5};
  ls_buffer buffers[] = {{data, 1, 0}, {data + 1, 1, 0}, {data + 2, 0, 0}};
  FAILS(ls_call(function, buffers, 3, 1), LS_ERROR_ARGUMENT, "'t' is a table of 0 entries");
  CHECK(data[0] == 9);
  buffers[2].size = 1;
  SUCCEEDS(ls_call(function, buffers, 3, 1));
  CHECK(data[0] == 5 && ls_function_stack_bytes(function) > 0);
  ls_function_free(function);
}

static void bad_calls_write_nothing(void) {
  ls_function* function = compile("out u8 dst; in u8 src; uniform u8 k; dst = src + k;", LS_ISA_BEST, false);
  uint8_t data[8] = {0};
  const uint8_t k = 1;
  ls_buffer buffers[] = {{data, 4, 0}, {data + 4, 4, 0}, {&k, 1, 0}};
  FAILS(ls_call(function, buffers, 3, 5), LS_ERROR_ARGUMENT, "length of 4");
  FAILS(ls_call(function, buffers, 2, 4), LS_ERROR_ARGUMENT, "2 arguments instead of 3");
  buffers[1].data = data + 1;
  FAILS(ls_call(function, buffers, 3, 4), LS_ERROR_ARGUMENT, "overlaps");
  buffers[1].data = data + 4;
  buffers[2].size = 0;
  FAILS(ls_call(function, buffers, 3, 4), LS_ERROR_ARGUMENT, "'k' is a uniform");
  buffers[1].data = NULL;
  FAILS(ls_call(function, buffers, 3, 4), LS_ERROR_ARGUMENT, "'src' is null");
  FAILS(ls_call(function, NULL, 3, 4), LS_ERROR_ARGUMENT, "is null");
  for (int i = 0; i < 8; ++i) CHECK(data[i] == 0);
  ls_function_free(function);
}

static void typed_calls_refuse_another_type_of_the_same_size(void) {
  for (int on_rows = 0; on_rows < 2; ++on_rows) {
    ls_function* function = compile("inout f32 x; uniform f32 k; x = x + k;", LS_ISA_BEST, on_rows);
    float x[2] = {1, 2};
    const float k = 0.5F;
    ls_typed_buffer buffers[] = {{.type = LS_I32, .data = x, .size = sizeof x, .stride = sizeof x[0]},
                                 {.type = LS_F32, .data = &k, .size = sizeof k}};
#define CALL() \
  (on_rows ? ls_call_typed_2d(function, buffers, 2, 1, 2) : ls_call_typed(function, buffers, 2, 2))
    FAILS(CALL(), LS_ERROR_ARGUMENT, "'x' must be of type f32, not i32");
    buffers[0].type = LS_F32;
    buffers[1].type = LS_U32;
    FAILS(CALL(), LS_ERROR_ARGUMENT, "'k' must be of type f32, not u32");
    buffers[1].type = 99;
    FAILS(CALL(), LS_ERROR_ARGUMENT, "no type with the number 99");
    buffers[1].type = LS_F32;
    SUCCEEDS(CALL());
#undef CALL
    CHECK(x[0] == 1.5F && x[1] == 2.5F);
    ls_function_free(function);
  }
}

static void typed_calls_take_bit_fields_state_and_kept_lists(void) {
  ls_function* function = compile(
      "in bool valid bits(1); state i32 n; kept i32 k; n = n + 1; k.keep(valid, n);", LS_ISA_BEST, false);
  const uint8_t bitmap[] = {0xA0, 0x02};
  int32_t n = 100;
  int32_t list[6] = {0};
  size_t count = 0;
  ls_typed_buffer buffers[] = {{.type = LS_U8, .data = bitmap, .size = sizeof bitmap, .bit_offset = 5},
                               {.type = LS_I32, .data = &n, .size = sizeof n},
                               {.type = LS_I32, .data = list, .size = sizeof list}};
  FAILS(ls_call_typed(function, buffers, 3, 6), LS_ERROR_ARGUMENT, "'k'");
  buffers[2].kept_count = &count;
  SUCCEEDS(ls_call_typed(function, buffers, 3, 6));
  CHECK(n == 106 && count == 3 && list[0] == 101 && list[1] == 103 && list[2] == 105 && list[3] == 0);

  ls_argument_info info;
  SUCCEEDS(ls_function_argument(function, 0, &info));
  CHECK(info.type == LS_BOOL && info.bits == 1);
  SUCCEEDS(ls_function_argument(function, 1, &info));
  CHECK(info.role == LS_STATE);
  size_t row_bytes = 0;
  size_t rows = 0;
  FAILS(ls_function_array_size(function, 1, 6, 1, &row_bytes, &rows), LS_ERROR_ARGUMENT,
        "'n' is not an array");
  ls_function_free(function);
}

static void an_array_is_sized_by_its_rate_and_its_margins_in_memory(void) {
  ls_function* function = compile(
      "out u16 o; in u16 a rate(3, 2) margins(1, 0, 0, 2); in u16 b margins(4, 4) edges(clamp);"
      "o = a.at(-1, 2) + b.at(4);",
      LS_ISA_BEST, true);
  ls_argument_info info;
  SUCCEEDS(ls_function_argument(function, 1, &info));
  CHECK(info.rate[0] == 3 && info.rate[1] == 2 && info.subsampling[0] == 0 && info.margins[3] == 2);
  size_t row_bytes = 0;
  size_t rows = 0;
  SUCCEEDS(ls_function_array_size(function, 1, 5, 4, &row_bytes, &rows));
  CHECK(row_bytes == (8 + 1) * sizeof(uint16_t) && rows == 6);
  SUCCEEDS(ls_function_array_size(function, 2, 5, 4, &row_bytes, &rows));
  CHECK(row_bytes == 5 * sizeof(uint16_t) && rows == 4);
  ls_function_free(function);
}

static void null_is_refused_or_ignored(void) {
  ls_kernel* kernel;
  ls_function* function;
  ls_native native;
  FAILS(ls_kernel_parse(NULL, 1, NULL, &kernel), LS_ERROR_ARGUMENT, "the text is null");
  FAILS(ls_kernel_parse("", 0, NULL, NULL), LS_ERROR_ARGUMENT, "is null");
  FAILS(ls_kernel_read(NULL, &kernel), LS_ERROR_ARGUMENT, "the path is null");
  FAILS(ls_specialize(NULL, NULL, 0, NULL, &function), LS_ERROR_ARGUMENT, "the kernel is null");
  FAILS(ls_call(NULL, NULL, 0, 0), LS_ERROR_ARGUMENT, "the function is null");
  FAILS(ls_function_native(NULL, &native), LS_ERROR_ARGUMENT, "the function is null");
  CHECK(ls_function_pointer(NULL) == NULL && ls_function_argument_count(NULL) == 0);
  ls_kernel_free(NULL);
  ls_function_free(NULL);
}

int main(void) {
  CHECK(*ls_error_message() == '\0' && strchr(ls_version(), '.') != NULL);
  SUCCEEDS(ls_cache_set_budget(1 << 20));
  for (int32_t isa = LS_ISA_BEST; isa <= LS_ISA_AVX512; ++isa) three_kinds_of_call_agree(isa);
  rows_may_run_upwards();
  constants_come_as_text_or_numbers();
  faults_in_text_have_a_place();
  bad_calls_write_nothing();
  typed_calls_refuse_another_type_of_the_same_size();
  typed_calls_take_bit_fields_state_and_kept_lists();
  an_array_is_sized_by_its_rate_and_its_margins_in_memory();
  an_empty_table_is_refused();
  functions_can_be_called_from_text();
  null_is_refused_or_ignored();
  return 0;
}
