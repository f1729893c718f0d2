#include "harness/checkpoint/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "harness/core/error.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

[[noreturn]] void damaged_npy(std::string_view cause) {
  throw InputError("its header is damaged: {}; write it again with numpy.save", cause);
}

// The header is a Python dict with three keys. Gives the text from a key's value on.
std::string_view npy_field(std::string_view header, std::string_view key) {
  const std::size_t at =
      std::min(header.find(fmt::format("'{}'", key)), header.find(fmt::format("\"{}\"", key)));
  const std::size_t value =
      at == std::string_view::npos ? at : header.find_first_not_of(" :", at + key.size() + 2);
  if (value == std::string_view::npos) damaged_npy(fmt::format("it has no {}", key));
  return header.substr(value);
}

Shape npy_shape(std::string_view text) {
  constexpr std::size_t kMostAxes = 64;
  if (!text.starts_with('(') || text.find(')') == std::string_view::npos)
    damaged_npy("its shape is no tuple");
  Shape shape;
  for (std::string piece : split(text.substr(1, text.find(')') - 1), ',')) {
    std::erase_if(piece, [](char letter) { return letter == ' ' || letter == 'L'; });  // Python 2 wrote 3L.
    if (piece.empty()) continue;
    const auto [end, error] =
        std::from_chars(piece.data(), piece.data() + piece.size(), shape.emplace_back());
    if (error != std::errc() || end != piece.data() + piece.size() || shape.back() < 0 ||
        shape.size() > kMostAxes)
      damaged_npy("its shape is not a few whole numbers");
  }
  return shape;
}

struct NpyType {
  bool big_endian;
  char kind;
  std::size_t size;

  [[nodiscard]] double load(const char* address) const {
    std::array<char, 8> bytes{};
    std::memcpy(bytes.data(), address, size);
    if (big_endian) std::reverse(bytes.data(), bytes.data() + size);
    const auto bits = std::bit_cast<std::uint64_t>(bytes);
    const std::size_t spare = 64 - 8 * size;
    if (kind == 'i') return static_cast<double>(static_cast<std::int64_t>(bits << spare) >> spare);
    if (kind != 'f') return static_cast<double>(bits);
    if (size == 2) return from_half_bits(static_cast<std::uint16_t>(bits));
    return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
};

NpyType npy_type(std::string_view text) {
  for (const std::string_view name :
       {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"}) {
    if (text.size() > 4 && (text[0] == '\'' || text[0] == '"') && text[4] == text[0] &&
        std::string_view("<>|=").find(text[1]) != std::string_view::npos && text.substr(2, 2) == name)
      return {.big_endian = text[1] == '>', .kind = name[0], .size = static_cast<std::size_t>(name[1] - '0')};
  }
  throw InputError("its type, {}, is not a float or an integer; save array.astype('float32')",
                   text.substr(0, std::min<std::size_t>(text.find(','), 20)));
}

// Where a Fortran-ordered file keeps the element with this row-major index.
std::size_t column_major(const Shape& shape, std::size_t index) {
  std::size_t position = 0;
  for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
    position = position * *extent + index % *extent;
    index /= *extent;
  }
  return position;
}

}  // namespace

bool is_npy(std::string_view file) { return file.starts_with(kNpyMagic); }

HostArray parse_npy(std::string_view file) {
  if (file.starts_with("PK\3\4"))
    throw InputError("it is a zip archive, from numpy.savez or torch.save; write one array with numpy.save");
  if (!is_npy(file) || file.size() < 12) throw InputError("it is not a .npy file; write one with numpy.save");
  const int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3) damaged_npy(fmt::format("it gives version {}", version));
  const NpyType length_type{.big_endian = false, .kind = 'u', .size = version == 1 ? 2U : 4U};
  const auto length = static_cast<std::size_t>(length_type.load(&file[8]));
  file.remove_prefix(8 + length_type.size);
  if (length > std::min<std::size_t>(file.size(), 1 << 20)) damaged_npy("its length is impossible");
  const std::string_view header = file.substr(0, length);
  const std::string_view data = file.substr(length);

  const NpyType type = npy_type(npy_field(header, "descr"));
  const std::string_view order = npy_field(header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False"))
    damaged_npy("its fortran_order is no boolean");
  HostArray array{.shape = npy_shape(npy_field(header, "shape")), .integers = type.kind != 'f'};
  const auto count = static_cast<std::size_t>(element_count(array.shape));
  if (count * type.size != data.size()) {
    throw InputError("its shape, {}, takes {} bytes and it holds {}; write it again with numpy.save",
                     shape_text(array.shape), count * type.size, data.size());
  }
  array.values.resize(count);
  for (std::size_t i = 0; i < count; ++i)
    array.values[i] = type.load(&data[(order[0] == 'T' ? column_major(array.shape, i) : i) * type.size]);
  return array;
}

std::string npy_bytes(const Shape& shape, std::span<const float> values) {
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
  for (const Index extent : shape) header += fmt::format("{}, ", extent);
  header += ")}";
  // The data starts at a multiple of 64.
  header += std::string(63 - (10 + header.size()) % 64, ' ') + "\n";
  std::string file(kNpyMagic);
  file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return file.append(header).append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace ampbench
