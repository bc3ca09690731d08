#include "tests/support/failing_allocations.h"

#include <cstdlib>
#include <new>

looplab::AllocationPlan& looplab::allocation_plan() {
  thread_local AllocationPlan plan;
  return plan;
}

void* operator new(std::size_t size) {
  looplab::AllocationPlan& plan = looplab::allocation_plan();
  if (plan.succeeding > 0) {
    --plan.succeeding;
  } else if (plan.failing > 0) {
    --plan.failing;
    throw std::bad_alloc{};
  }
  return std::malloc(size);
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
