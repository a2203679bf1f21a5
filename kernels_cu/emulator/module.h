// The glue around a kernel. gemm_cli/device/emulator_source.py writes the calls to it.
#pragma once

#include "runtime.h"

#pragma GCC visibility push(hidden)
extern "C" {
extern const char __ehdr_start[], _end[];  // from the linker
void emulator_has_no_inline_ptx();         // never defined: linking fails if the kernel needs it
}
#pragma GCC visibility pop

namespace emulator {

inline Statics statics;

// A `__shared__` declaration becomes the members of a structure, and references to them.
template <class Declaration>
Declaration& shared_variables() {
  static char key;
  return *static_cast<Declaration*>(
      static_shared(statics, &key, sizeof(Declaration), alignof(Declaration)));
}

template <class... Parameters>
constexpr int parameter_sizes[] = {sizeof(Parameters)..., 0};

template <auto kernel, class... Parameters>
struct Caller {
  template <int... Indices>
  __attribute__((no_sanitize("thread", "alignment"))) static void call(void* const* arguments) {
    constexpr int count = sizeof...(Indices);
    if constexpr (count < sizeof...(Parameters)) {
      call<Indices..., count>(arguments);
    } else {
      // Through a variable, or the kernel might be inlined here, and go unchecked.
      auto* volatile function = kernel;
      function(*static_cast<Parameters*>(arguments[Indices])...);
    }
  }
};

template <auto kernel, class... Parameters>
constexpr Module describe(void (*)(Parameters...)) {
  return {sizeof...(Parameters),
          parameter_sizes<Parameters...>,
          Caller<kernel, Parameters...>::template call<>,
          &statics,
          __ehdr_start,
          _end};
}

template <auto kernel>
constexpr Module module_of = describe<kernel>(kernel);

}  // namespace emulator
