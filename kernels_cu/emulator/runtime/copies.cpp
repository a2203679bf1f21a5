// cp.async and the tensor memory accelerator. A copy may land at any time between its start and
// the wait for it, so its destination is poison from the start and the data lands at the end.
#include "state.h"

namespace emulator {

void copy_async(void* destination, const void* source, int bytes, int valid_bytes) {
  if (valid_bytes < 0 || valid_bytes > bytes) {
    fail(Status::fault, "gives cp.async %d bytes to read for a copy of %d", valid_bytes, bytes);
  }
  check_shared(destination, bytes, bytes, "cp.async");
  check_global(source, valid_bytes, valid_bytes ? bytes : 1, "cp.async");
  memset(destination, poison, bytes);
  current->copies.add(
      {static_cast<char*>(destination), static_cast<const char*>(source), bytes, valid_bytes});
}

void commit_copies() { current->copies.commit(); }

static void land(const Copy& copy) {
  memcpy(copy.destination, copy.source, copy.valid_bytes);
  memset(copy.destination + copy.valid_bytes, 0, copy.bytes - copy.valid_bytes);
}

void wait_for_copies(int pending) { current->copies.retire(pending, land); }

constexpr int row_bytes = 128;  // of the swizzle, and so from one row of a box to the next
constexpr uint64 map_signature = 0x70616d726f736e74;

static int width_of(const Box& box) { return box.map.box[0] * box.map.element_size; }

static int bytes_of(const Box& box) { return box.map.box[1] * row_bytes; }

static int moved_bytes(const Box& box) { return box.map.box[1] * width_of(box); }

// Calls `visit(row, first byte within the row, global address, bytes)` for what is in the tensor.
template <class Visit>
static void for_each_row(const Box& box, Visit visit) {
  const TensorMap& map = box.map;
  const long long size = map.element_size, inner = box.inner;
  const long long begin = inner < 0 ? -inner * size : 0, left = (map.shape[0] - inner) * size;
  const long long end = left < width_of(box) ? left : width_of(box);
  if (begin >= end || uint64(box.batch) >= map.shape[2]) return;
  for (uint64 row = 0; row < map.box[1]; ++row) {
    const uint64 outer = box.outer + row;
    if (outer >= map.shape[1]) continue;
    char* start = map.address + box.batch * map.strides[1] + outer * map.strides[0] + inner * size;
    visit(row, begin, start + begin, end - begin);
  }
}

static Box checked_box(const void* map, int inner, int outer, int batch, const void* shared) {
  check(map, 128, "reads a tensor map of");
  const Box box{read<TensorMap>(map), inner, outer, batch, (char*)shared};
  if (uintptr_t(map) % 64 || box.map.signature != map_signature) {
    fail(Status::fault, "gives TMA something that is not a tensor map aligned to 64 bytes");
  }
  if (inner * box.map.element_size % 16) {
    fail(Status::fault, "starts a TMA box at element %d of a row, off a multiple of 16 bytes",
         inner);
  }
  check_shared(shared, bytes_of(box), 128, "TMA");
  for_each_row(box,
               [](int, int, char* global, int bytes) { check_global(global, bytes, 1, "TMA"); });
  return box;
}

static char* piece_of(const Box& box, int byte) {
  return reinterpret_cast<char*>(swizzle(uintptr_t(box.shared + byte), row_bytes));
}

static void land(const Box& box) {
  Bytes rows(bytes_of(box));
  for_each_row(box, [&](int row, int first, char* global, int bytes) {
    memcpy(&rows[row * row_bytes + first], global, bytes);
  });
  if (box.map.rounds_to_tf32) {
    for (Size i = 0; i < rows.size(); i += 4)
      write(&rows[i], narrow(Type::tf32, read<float>(&rows[i])));
  }
  for (Size i = 0; i < rows.size(); i += 16) {
    if (int(i % row_bytes) < width_of(box)) memcpy(piece_of(box, i), &rows[i], 16);
  }
}

// A box, or else a plain run of bytes.
struct Load {
  Box box;
  Copy run;
  void* barrier;
};
static std::vector<Load> loads;

static void start_load(const Load& load, char* destination, int bytes) {
  check_shared(load.barrier, 8, 8, "TMA, for its mbarrier,");
  if (shared_address(load.barrier) / window_pitch != shared_address(destination) / window_pitch) {
    fail(Status::fault, "gives TMA an mbarrier in another block than the destination");
  }
  deliver(load.barrier, 0);
  memset(destination, poison, bytes);
  loads.push_back(load);
}

void load_box(void* destination, const void* map, int inner, int outer, int batch, void* barrier) {
  const Box box = checked_box(map, inner, outer, batch, destination);
  start_load({box, {}, barrier}, box.shared, bytes_of(box));
}

void multicast_box(void* destination, const void* map, int inner, int outer, int batch,
                   void* barrier, uint32 ranks) {
  for (; ranks; ranks &= ranks - 1) {
    const int rank = __builtin_ctz(ranks);
    load_box(in_block(destination, rank), map, inner, outer, batch, in_block(barrier, rank));
  }
}

void load_bytes(void* destination, const void* source, int bytes, void* barrier) {
  if (bytes <= 0 || bytes % 16) {
    fail(Status::fault, "gives cp.async.bulk %d bytes, not a positive multiple of 16", bytes);
  }
  check_shared(destination, bytes, 16, "cp.async.bulk");
  check_global(source, bytes, 16, "cp.async.bulk");
  const Copy run{static_cast<char*>(destination), static_cast<const char*>(source), bytes, bytes};
  start_load({{}, run, barrier}, run.destination, bytes);
}

// Called only when no thread can go on without one.
bool land_awaited_load() {
  for (auto place = loads.begin(); place != loads.end(); ++place) {
    if (!is_awaited(place->barrier)) continue;
    const Load load = *place;
    loads.erase(place);
    load.box.shared ? land(load.box) : land(load.run);
    deliver(load.barrier, load.box.shared ? moved_bytes(load.box) : load.run.bytes);
    return true;
  }
  return false;
}

static Bytes unswizzled(const Box& box) {
  Bytes rows(bytes_of(box));
  for (Size i = 0; i < rows.size(); i += 16) memcpy(&rows[i], piece_of(box, i), 16);
  return rows;
}

void store_box(const void* map, int inner, int outer, int batch, const void* source) {
  if (inner < 0 || outer < 0 || batch < 0) {
    fail(Status::fault, "starts a TMA store at a negative coordinate");
  }
  const Box box = checked_box(map, inner, outer, batch, source);
  current->stores.add({box, unswizzled(box)});
}

void commit_stores() { current->stores.commit(); }

void wait_for_stores(int pending) {
  current->stores.retire(pending, [](Store& store) {
    poison_changes(store.source, unswizzled(store.box));
    for_each_row(store.box, [&](int row, int first, char* global, int bytes) {
      memcpy(global, &store.source[row * row_bytes + first], bytes);
    });
  });
}

// The next block may be given this one's shared memory at once.
void check_copies_ended(const Block& block) {
  for (const Load& load : loads) {
    if (shared_address(load.barrier) / window_pitch == Size(block.rank)) {
      fail(Status::fault, "ends its block while a TMA load that nobody waited for is in flight");
    }
  }
  for (int i = 0; i < block_size; ++i) {
    if (!block.threads[i].stores.operations.empty()) {
      fail(Status::fault, "ends its block before thread %d has waited for its TMA stores", i);
    }
  }
}

void reset_loads() { loads.clear(); }

}  // namespace emulator
