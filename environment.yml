# What the build needs, for a machine without root. tools/quickstart makes it in build/env, and adds the CUDA
# toolkit that suits the machine's card and driver in build/cuda. See docs/install.md.
name: ampbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=12  # Every CUDA 12 and 13 accepts it as the host compiler.
  - gxx=12
  - sysroot_linux-64=2.28  # The glibc of RHEL 8, and the oldest that cuDNN 9.10 runs on.
  - cmake>=3.22
  - ninja
  - benchmark
  - cli11
  - fmt
  - libarchive
  - libsqlite
  - libutf8proc
  - nlohmann_json
  - onednn=3.*=omp*
  - rapidjson
  - tomlplusplus
  - zlib
  - pip  # For cudnn-frontend's headers, which conda-forge lacks.
