// A struct lists its fields once, in `void fields(Codec&, T&)`, and that list both writes and reads it.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <type_traits>

#include "harness/core/names.h"

namespace ampbench {

using Json = nlohmann::ordered_json;

template <class T>
Json encode(const T& value);
template <class T>
void decode(const Json& json, T& value);
inline Json encode(const Json& value) { return value; }
inline void decode(const Json& json, Json& value) { value = json; }

class Codec {
 public:
  explicit Codec(Json& out) : out_(&out) {}
  explicit Codec(const Json& in) : in_(&in) {}

  // A field that is absent or null keeps its default, which is how older files stay readable.
  template <class T>
  void operator()(const char* name, T& value) {
    if (out_ != nullptr) {
      (*out_)[name] = encode(value);
    } else if (has(name)) {
      decode(in_->at(name), value);
    }
  }

  [[nodiscard]] bool writing() const { return out_ != nullptr; }
  [[nodiscard]] bool has(const char* name) const { return in_->contains(name) && !in_->at(name).is_null(); }
  void write_null(const char* name) { (*out_)[name] = nullptr; }

 private:
  Json* out_ = nullptr;
  const Json* in_ = nullptr;
};

template <class T>
concept Described = requires(Codec& codec, T& value) {
  fields(codec, value);
};
template <class T>
concept OptionalLike = requires(T value) {
  value.has_value();
};
template <class T>
concept MapLike = requires {
  typename T::mapped_type;
};
template <class T>
concept ListLike = requires(T value) {
  value.emplace_back();
};

// NaN and infinity become null.
template <class T>
Json encode(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (Described<T>) {
    Json json = Json::object();
    Codec codec(json);
    fields(codec, const_cast<T&>(value));  // A writing codec changes nothing.
    return json;
  } else if constexpr (OptionalLike<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (MapLike<T>) {
    // Appended, since the object's own insertion searches all that it holds.
    Json::object_t members;
    members.reserve(static_cast<std::size_t>(std::distance(value.begin(), value.end())));
    for (const auto& [key, item] : value)
      members.Container::emplace_back(encode(key).template get<std::string>(), encode(item));
    return members;
  } else if constexpr (ListLike<T>) {
    Json json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
    return json;
  } else {
    return value;
  }
}

template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_enum_v<T>) {
    value = parse_name<T>(json.get<std::string>());
  } else if constexpr (Described<T>) {
    static_cast<void>(json.get_ref<const Json::object_t&>());  // Throws for anything else.
    Codec codec(json);
    fields(codec, value);
  } else if constexpr (OptionalLike<T>) {
    if (!json.is_null()) decode(json, value.emplace(typename T::value_type{}));
  } else if constexpr (MapLike<T>) {
    for (const auto& [name, item] : json.get_ref<const Json::object_t&>()) {
      typename T::key_type key{};
      decode(Json(name), key);
      decode(item, value[key]);
    }
  } else if constexpr (ListLike<T>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else {
    json.get_to(value);
  }
}

// Bytes that are not UTF-8, which a file's name can hold, become U+FFFD.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace ampbench
