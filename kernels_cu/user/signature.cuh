// Spells a kernel's parameter types into its cubin, as `gemm_signature(int:4,float*:8,)`, so that
// they can be checked before it is launched, whatever macros and aliases named them.
#pragma once

#ifdef __CUDACC_RTC__

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;

namespace gemm_prelude {

// clang-format off
template <class> constexpr const char* name = "struct";
template <> constexpr const char* name<void> = "void";
template <> constexpr const char* name<bool> = "bool";
template <> constexpr const char* name<char> = "int8_t";
template <> constexpr const char* name<signed char> = "int8_t";
template <> constexpr const char* name<unsigned char> = "uint8_t";
template <> constexpr const char* name<short> = "int16_t";
template <> constexpr const char* name<unsigned short> = "uint16_t";
template <> constexpr const char* name<int> = "int";
template <> constexpr const char* name<unsigned> = "unsigned";
template <> constexpr const char* name<long> = "int64_t";
template <> constexpr const char* name<long long> = "int64_t";
template <> constexpr const char* name<unsigned long> = "size_t";
template <> constexpr const char* name<unsigned long long> = "size_t";
template <> constexpr const char* name<float> = "float";
template <> constexpr const char* name<double> = "double";
template <> constexpr const char* name<__half> = "half";
template <> constexpr const char* name<__nv_bfloat16> = "__nv_bfloat16";
template <> constexpr const char* name<__nv_fp8_e4m3> = "__nv_fp8_e4m3";
// clang-format on

struct Spelling {
  char letters[2048] = {};
  int length = 0;

  constexpr void add(const char* text) {
    while (*text) letters[length++] = *text++;
  }
  constexpr void add(unsigned number) {
    if (number > 9) add(number / 10);
    letters[length++] = '0' + number % 10;
  }
};

// A null pointer to a type stands for the type, without its const and volatile.
template <class Type>
constexpr void add_type(Spelling& spelling, const volatile Type*) {
  spelling.add(name<Type>);
}
template <class Type>
constexpr void add_type(Spelling& spelling, Type* const volatile*) {
  add_type(spelling, (Type*)nullptr);
  spelling.add("*");
}

template <class... Parameters>
constexpr Spelling spell(void (*)(Parameters...)) {
  Spelling spelling;
  spelling.add("gemm_signature(");
  ((add_type(spelling, (Parameters*)nullptr), spelling.add(":"),
    spelling.add(unsigned(sizeof(Parameters))), spelling.add(",")),
   ...);
  spelling.add(")");
  return spelling;
}

}  // namespace gemm_prelude

#endif
