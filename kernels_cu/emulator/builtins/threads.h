// A thread's place, barriers, warp functions, atomics and cached accesses.
#pragma once

#include "builtins/arithmetic.h"
#include "runtime.h"

// They change only while the thread that reads them is switched out.
extern "C" __attribute__((visibility("default"))) const uint3 threadIdx, blockIdx, blockDim,
    gridDim;
constexpr int warpSize = 32;

#define EMULATOR_SITE emulator::Site site = {}

inline void __syncthreads(EMULATOR_SITE) { emulator::block_barrier(false, site); }
inline int __syncthreads_count(int predicate, EMULATOR_SITE) {
  return emulator::block_barrier(predicate, site).true_predicates;
}
inline int __syncthreads_or(int predicate, EMULATOR_SITE) {
  return __syncthreads_count(predicate, site) != 0;
}
inline int __syncthreads_and(int predicate, EMULATOR_SITE) {
  return __syncthreads_count(!predicate, site) == 0;
}
inline void __syncwarp(unsigned lanes = ~0u, EMULATOR_SITE) { emulator::warp_barrier(lanes, site); }

inline void __threadfence() { __asm__ volatile("" ::: "memory"); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned) { __threadfence(); }
inline long long clock64() { return emulator::nanoseconds(); }
inline void __trap() { emulator::trap(); }
inline size_t __cvta_generic_to_shared(const void* pointer) {
  return emulator::shared_address(pointer);
}

inline unsigned __activemask() { return emulator::active_lanes(); }
inline unsigned __ballot_sync(unsigned lanes, int predicate, EMULATOR_SITE) {
  return emulator::ballot(lanes, predicate, site);
}
inline int __any_sync(unsigned lanes, int predicate, EMULATOR_SITE) {
  return __ballot_sync(lanes, predicate, site) != 0;
}
inline int __all_sync(unsigned lanes, int predicate, EMULATOR_SITE) {
  return __ballot_sync(lanes, !predicate, site) == 0;
}

namespace emulator {

// A source outside the lane's segment of `width` lanes leaves it its own value.
template <class Value>
Value shuffle_within(unsigned lanes, Value value, int source, bool inside, Site site) {
  static_assert(sizeof value <= 8, "a shuffle moves at most 8 bytes");
  uint64 bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = shuffle(lanes, bits, inside ? source : lane(), site);
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

template <class Value, class Combine>
Value reduce(unsigned lanes, Value value, Site site, Combine combine) {
  Value result = value;
  for (unsigned rest = ballot(lanes, true, site); rest; rest &= rest - 1) {
    const Value other = shuffle_within(lanes, value, __builtin_ctz(rest), true, site);
    if (__builtin_ctz(rest) != lane()) result = combine(result, other);
  }
  return result;
}

// Other threads run before an atomic operation, and never within it.
template <class Value, class Change>
Value atomically(Value* address, Change change) {
  poll(address, sizeof(Value));
  const Value old = *address;
  *address = change(old);
  return old;
}

template <class Value>
struct Identity {
  using Type = Value;
};
template <class Value>
using Given = typename Identity<Value>::Type;  // takes no part in deduction

}  // namespace emulator

#define EMULATOR_SHUFFLE(name, source, inside)                                       \
  template <class Value>                                                             \
  Value name(unsigned lanes, Value value, int step, int width = 32, EMULATOR_SITE) { \
    const int lane = emulator::lane(), first = lane & -width;                        \
    step &= 31;                                                                      \
    return emulator::shuffle_within(lanes, value, source, inside, site);             \
  }
EMULATOR_SHUFFLE(__shfl_sync, first + step % width, true)
EMULATOR_SHUFFLE(__shfl_up_sync, lane - step, lane - step >= first)
EMULATOR_SHUFFLE(__shfl_down_sync, lane + step, lane + step < first + width)
EMULATOR_SHUFFLE(__shfl_xor_sync, lane ^ step, (lane ^ step) < first + width)

#define EMULATOR_REDUCE(name, result)                                                     \
  template <class Value>                                                                  \
  Value name(unsigned lanes, Value value, EMULATOR_SITE) {                                \
    return emulator::reduce(lanes, value, site, [](Value a, Value b) { return result; }); \
  }
EMULATOR_REDUCE(__reduce_add_sync, a + b)
EMULATOR_REDUCE(__reduce_min_sync, min(a, b))
EMULATOR_REDUCE(__reduce_max_sync, max(a, b))
EMULATOR_REDUCE(__reduce_and_sync, (a & b))
EMULATOR_REDUCE(__reduce_or_sync, a | b)
EMULATOR_REDUCE(__reduce_xor_sync, a ^ b)

#define EMULATOR_ATOMIC(name, result)                                        \
  template <class Value>                                                     \
  Value name(Value* address, emulator::Given<Value> value) {                 \
    return emulator::atomically(address, [&](Value old) { return result; }); \
  }
EMULATOR_ATOMIC(atomicAdd, old + value)
EMULATOR_ATOMIC(atomicSub, old - value)
EMULATOR_ATOMIC(atomicExch, value)
EMULATOR_ATOMIC(atomicMin, min(old, value))
EMULATOR_ATOMIC(atomicMax, max(old, value))
EMULATOR_ATOMIC(atomicAnd, (old & value))
EMULATOR_ATOMIC(atomicOr, old | value)
EMULATOR_ATOMIC(atomicXor, old ^ value)
EMULATOR_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
EMULATOR_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <class Value>
Value atomicCAS(Value* address, emulator::Given<Value> expected, emulator::Given<Value> value) {
  return emulator::atomically(address, [&](Value old) { return old == expected ? value : old; });
}

template <class Value>
Value __ldg(const Value* address) {
  return *address;
}
template <class Value>
void __stwb(Value* address, emulator::Given<Value> value) {
  *address = value;
}
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __ldcv __ldg
#define __ldlu __ldg
#define __stcg __stwb
#define __stcs __stwb
#define __stwt __stwb
