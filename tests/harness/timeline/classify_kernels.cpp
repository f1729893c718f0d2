// Prints the class and type of each kernel name on standard input, for test_library_kernels.py.
#include <iostream>

#include "harness/timeline/kernel_names.h"

int main() {
  for (std::string name; std::getline(std::cin, name);) {
    const ampbench::timeline::KernelFacts facts = ampbench::timeline::classify_kernel(name);
    std::cout << ampbench::name_of(facts.kind) << ' ' << ampbench::name_of(facts.type) << '\n';
  }
}
