// Stands in for the private heap under libFuzzer, whose leak and size checks watch only malloc.
#include <cstdlib>

#include "dat/os/heap/heap.hpp"

namespace dapple::os {

void* allocate(std::size_t size, std::size_t /*alignment*/, Origin /*origin*/) { return std::malloc(size); }

void* reallocate(void* block, std::size_t size, Origin /*origin*/) { return std::realloc(block, size); }

void release(void* block) { std::free(block); }

}  // namespace dapple::os
