#include "specializer/inspect/c_names.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "specializer/inspect/text.hpp"

namespace loopsmith::inspect {
namespace {

// In these lists every word has a space on both sides.

constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class compl concept const consteval constexpr constinit const_cast continue contract_assert"
    " co_await co_return co_yield decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long main mutable namespace new noexcept not not_eq"
    " nullptr operator or or_eq private protected public register reinterpret_cast requires restrict"
    " return short signed sizeof static static_assert static_cast struct switch template this thread_local"
    " throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq ";

constexpr std::string_view predefined =
    " NULL RSIZE_MAX i386 linux max_align_t nullptr_t offsetof ptrdiff_t rsize_t size_t std unix"
    " unreachable wint_t ";

// Compilers know the prototypes of the functions below without any header. An object that defined one would
// also replace the C library's throughout the program.

/// Each also stands for its forms for other types, such as sinf and csin.
constexpr std::string_view math_functions =
    " abs acos acosh asin asinh atan atan2 atanh carg cbrt ceil cimag conj copysign cos cosh cproj creal"
    " drem erf erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb"
    " isinf isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan"
    " nearbyint nextafter nexttoward pow pow10 remainder remquo rint round roundeven scalb scalbln scalbn"
    " signbit significand sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn ";

constexpr std::string_view other_functions =
    " abort aligned_alloc alloca bcmp bcopy bzero calloc coro_destroy coro_done coro_promise coro_resume"
    " dcgettext dgettext execl execle execlp execv execve execvp exit feclearexcept fegetenv"
    " fegetexceptflag fegetround feholdexcept feraiseexcept fesetenv fesetexceptflag fesetround"
    " fetestexcept feupdateenv ffs ffsimax ffsl ffsll fopen fork fprintf fputc fputs fread free fscanf"
    " fwrite getcontext gettext imaxabs index isalnum isalpha isascii isblank iscntrl isdigit isgraph"
    " islower isprint ispunct isspace isupper iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph"
    " iswlower iswprint iswpunct iswspace iswupper iswxdigit isxdigit labs llabs longjmp malloc memalign"
    " memccpy memchr memcmp memcpy memmove mempcpy memset posix_memalign printf putc putchar puts realloc"
    " rindex savectx scanf setjmp siglongjmp sigsetjmp snprintf sprintf sscanf stpcpy stpncpy strcasecmp"
    " strcat strchr strcmp strcpy strcspn strdup strerror strfmon strftime strlcat strlcpy strlen"
    " strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtod strtof"
    " strtok strtol strtold strtoll strtoul strtoull strxfrm toascii tolower toupper towlower towupper"
    " va_copy va_end va_start vfork vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf wcschr"
    " wcscmp wcslen wcsncmp wmemchr wmemcmp wmemcpy wmemmove _exit _longjmp _setjmp ";

using Affixes = std::initializer_list<std::string_view>;

bool is_listed(std::string_view list, std::string_view word) {
  return list.find(std::string(" ").append(word).append(" ")) != std::string_view::npos;
}

/// Whether the name is one of the prefixes, then a stem that passes the test, then one of the suffixes.
template <class Test>
bool is_formed(std::string_view name, Affixes prefixes, const Test& is_stem, Affixes suffixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    if (!name.starts_with(prefix)) return false;
    const std::string_view rest = name.substr(prefix.size());
    return std::ranges::any_of(suffixes, [&](std::string_view suffix) {
      return rest.ends_with(suffix) && is_stem(rest.substr(0, rest.size() - suffix.size()));
    });
  });
}

/// The C standard sets these patterns aside for <stdint.h>.
bool belongs_to_stdint(std::string_view name) {
  const auto anything = [](std::string_view) { return true; };
  return is_formed(name, {"int", "uint"}, anything, {"_t"}) ||
         is_formed(name, {"INT", "UINT", "PTRDIFF", "SIG_ATOMIC", "SIZE", "WCHAR", "WINT"}, anything,
                   {"_MAX", "_MIN", "_WIDTH", "_C"});
}

bool belongs_to_c_library(std::string_view name) {
  const auto is_math = [](std::string_view stem) { return is_listed(math_functions, stem); };
  const auto is_other = [](std::string_view stem) { return is_listed(other_functions, stem); };
  return is_formed(name, {"", "c"}, is_math,
                   {"", "f", "l", "f16", "f32", "f64", "f128", "f32x", "f64x", "d32", "d64", "d128", "_r",
                    "f_r", "l_r"}) ||
         is_formed(name, {""}, is_other, {"", "_unlocked"});
}

}  // namespace

std::string_view objection_to_symbol(std::string_view symbol) {
  if (symbol.empty() || is_digit(symbol.front()) || identifier(symbol) != symbol)
    return "is not an identifier";
  if (is_listed(keywords, symbol)) return "is a keyword";
  if (symbol.size() > 1 && symbol[0] == '_' && (symbol[1] == '_' || (symbol[1] >= 'A' && symbol[1] <= 'Z'))) {
    return "is reserved for the compiler";
  }
  if (is_listed(predefined, symbol) || belongs_to_stdint(symbol) || symbol.starts_with("LOOPSMITH_EXPORT_")) {
    return "is already defined by the compiler or the header's includes";
  }
  return belongs_to_c_library(symbol) ? "names a function of the C library" : "";
}

}  // namespace loopsmith::inspect
