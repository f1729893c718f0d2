# shellcheck shell=bash
# What the project needs, and how to install what is missing.
# shellcheck source=tools/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

build_packages=(g++ cmake ninja-build libfmt-dev libbenchmark-dev libdnnl-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev)
build_packages+=(rapidjson-dev zlib1g-dev libutf8proc-dev libsqlite3-dev libarchive-dev)
test_packages=(libgtest-dev librapidcheck-dev libboost-context-dev locales shellcheck python3-venv)
# Ubuntu has Chromium only as a snap, so there the browser's tests run only if it is installed already.
if grep -qsx 'ID=debian' /etc/os-release; then test_packages+=(chromium); fi
# The clang tools come from here, since each distribution has another release, and each release other opinions.
python_tools=(pytest==9.1.1 ruff==0.16.10 mypy==2.3.1 clang-format==14.0.6 clang-tidy==22.1.8)
# For its types, when mypy checks the PyTorch peer. No one release has wheels for every Python.
python_tools+=("numpy==2.2.6;python_version<'3.14'" "numpy==2.3.5;python_version>='3.14'")
# The tests run real scripts of each kind.
python_tools+=(torch==2.16.0 torchvision==0.29.2 transformers==5.27.1 accelerate==1.16.0 lightning==2.6.6)
python_tools+=(safetensors==0.8.0 pandas pytest-xdist==3.9.0)
# For the wheel and the notebook.
python_tools+=(scikit-build-core==1.2.1 ipython)
cudnn_frontend=nvidia-cudnn-frontend==1.23.0

# Never activated: the build looks for cuDNN in the user's own environment.
venv=$build/venv

base_python=python3

# A program counts wherever it came from, so that a user of conda or pip is not asked for a password.
is_installed() {
  case $1 in
    g++ | cmake | shellcheck) has "$1" ;;
    ninja-build) has ninja ;;
    python3-venv) python3 -c 'import ensurepip, venv' 2>/dev/null ;;
    *) [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ;;
  esac
}

install_packages() {
  local package missing=() as_root=()
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  if ! has apt-get; then
    say "this is not Debian or Ubuntu; if the build fails, install your system's ${missing[*]}"
    return 0
  fi
  if (($(id -u) != 0)); then
    if ! has sudo; then
      say "packages are missing, and there is no sudo; as root, run: apt-get install ${missing[*]}"
      return 1
    fi
    as_root=(sudo)
  fi
  say "installing ${missing[*]}${as_root[*]:+ (with sudo)}"
  # One dead third-party source fails the update, and need not stop us.
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the lists that it has"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
    "${missing[@]}" >&2
}

venv_install() {
  if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
    [[ $base_python != python3 ]] || install_packages python3-venv || return
    "$base_python" -m venv --clear "$venv" || return
  fi
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2
}

install_python_tools() {
  [[ -x $venv/bin/python && $(cat "$venv/installed" 2>/dev/null) == "${python_tools[*]}" ]] && return
  say "installing ${python_tools[*]} into $venv"
  # Compiling every module would take minutes, and the tests import few of them.
  venv_install --no-compile "${python_tools[@]}" || return
  echo "${python_tools[*]}" >"$venv/installed"
}

# Only its headers are used, so a wheel for any Python will do.
install_cudnn_frontend() {
  [[ -d $build/deps/nvidia_cudnn_frontend-${cudnn_frontend#*==}.dist-info ]] && return
  has "${CUDACXX:-}" || cuda_tool nvcc >/dev/null || return 0
  say "installing the headers of $cudnn_frontend into $build/deps"
  venv_install --no-deps --upgrade --only-binary=:all: --python-version 3.12 --target "$build/deps" \
    "$cudnn_frontend" || say "could not install $cudnn_frontend; going on without it"
}

install_for_building_tests() {
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  install_cudnn_frontend
}

install_for_testing() {
  install_for_building_tests
  install_python_tools
}

# configure PRESET [ARGUMENT...]. It forgets an earlier quickstart's choice of one card, or of none.
configure() { cmake -S "$root" -B "$build" --preset "$1" -UCMAKE_CUDA_ARCHITECTURES -DAMPBENCH_CUDA=ON "${@:2}" >&2; }

# Ninja's own choice is two more jobs than cores, and each takes up to a gigabyte.
compile() { cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$1" >&2; }
