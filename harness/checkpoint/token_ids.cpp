#include "harness/checkpoint/token_ids.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/core/error.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

// Takes what editors and shells add: a byte-order mark, UTF-16, CR, no-break spaces and a last Ctrl-Z.
std::string plain_text(std::string_view file) {
  std::string text;
  const bool big = file.starts_with("\xfe\xff");
  if (big || file.starts_with("\xff\xfe")) {
    if (file.size() % 2 != 0) throw InputError("it is UTF-16 that is cut short; save it again");
    for (std::size_t i = 2; i < file.size(); i += 2) {
      const auto low = static_cast<unsigned char>(file[big ? i + 1 : i]);
      const bool latin = file[big ? i : i + 1] == 0;
      text += latin && low == 0xa0 ? ' ' : (latin && low < 0x80 ? static_cast<char>(low) : '?');
    }
    file = {};
  }
  for (std::size_t i = 0; i < file.size(); ++i) {
    if (file.substr(i).starts_with("\xef\xbb\xbf")) {
      i += 2;
    } else if (file.substr(i).starts_with("\xc2\xa0")) {
      text += ' ';
      ++i;
    } else {
      text += file[i];
    }
  }
  if (text.ends_with('\x1a')) text.pop_back();
  std::string lines;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') lines += text[i] == '\r' ? '\n' : text[i];
  }
  return lines;
}

class TokenReader {
 public:
  HostArray read(std::string_view text) {
    while (!text.empty()) {
      // What PyTorch and NumPy print around a list.
      for (const std::string_view wrapper : {"tensor(", "array("}) {
        if (text.starts_with(wrapper)) text.remove_prefix(wrapper.size() - 1);
      }
      const std::size_t word = std::min(text.find_first_of(" \t\n,;[]()\"#"), text.size());
      if (text[0] == '#') {
        text.remove_prefix(std::min(text.find('\n'), text.size()));
        continue;
      }
      if (word > 0) {
        add_id(text.substr(0, word));
      } else {
        punctuate(text[0]);
      }
      text.remove_prefix(std::max<std::size_t>(word, 1));
    }
    if (depth_ > 0) fail("a bracket is never closed; is the file cut short?");
    end_sequence();
    if (array_.values.empty()) throw InputError("it holds no token ids; write them as 464 3290 318");
    const Index count = std::ssize(array_.values);
    array_.shape = steps_ == 1 && !bracketed_ ? Shape{1, count} : Shape{count / steps_, steps_};
    return std::move(array_);
  }

 private:
  void add_id(std::string_view word) {
    // numpy.savetxt writes 4.640000000000000000e+02. But 1.000 may be a thousand, so it is refused.
    const auto id = parse_number(word);
    const bool grouped =
        word.size() > 4 && word[word.size() - 4] == '.' && word.find('e') == std::string_view::npos;
    if (!id || *id < 0 || *id > kMaxElements || *id != std::floor(*id) || grouped) {
      fail(
          fmt::format("'{}' is not a token id; give only the tokenizer's whole numbers, and start a comment "
                      "with #",
                      word.substr(0, 40)));
    }
    if (length_ > 0) {
      if (marks_ > 1) fail("an id is missing between two separators");
      // In "15,496 995" the comma groups digits.
      if (length_ > 1 && gap_kind() != last_gap_)
        fail("its ids are separated in two ways; use one, and no commas inside a number");
      last_gap_ = gap_kind();
    }
    if (length_++ == 0) first_line_ = line_;
    array_.values.push_back(*id);
    marks_ = 0;
  }

  // Blanks beside a separator mean nothing.
  [[nodiscard]] char gap_kind() const { return marks_ > 0 ? mark_ : ' '; }

  void punctuate(char letter) {
    if (letter == ',' || letter == ';') {
      ++marks_;
      mark_ = letter;
    }
    if (letter == '[' || letter == '(') {
      end_sequence();
      ++depth_;
      bracketed_ = true;
    }
    if (letter == ']' || letter == ')') {
      if (depth_-- == 0) fail("a bracket closes that never opened");
      end_sequence();
    }
    if (letter != '\n') return;
    if (depth_ == 0) end_sequence();
    ++line_;
  }

  void end_sequence() {
    if (length_ == 0) return;
    if (steps_ != 0 && length_ != steps_) {
      throw InputError("line {}: this sequence has {} ids and the first has {}; cut them to one length",
                       first_line_, length_, steps_);
    }
    steps_ = std::exchange(length_, 0);
  }

  [[noreturn]] void fail(std::string_view cause) const { throw InputError("line {}: {}", line_, cause); }

  HostArray array_{.integers = true};
  Index line_ = 1, first_line_ = 1, depth_ = 0, length_ = 0, steps_ = 0, marks_ = 0;
  char mark_ = ' ', last_gap_ = ' ';
  bool bracketed_ = false;
};

}  // namespace

HostArray parse_token_ids(std::string_view file) {
  constexpr std::size_t kLargestText = 64 << 20;  // Ten million ids, far more than one batch.
  if (file.size() > kLargestText)
    throw InputError("it is over the limit of {} for token ids as text; give one batch",
                     human_bytes(kLargestText));
  const std::string text = plain_text(file);
  if (text.find('\0') != std::string::npos)
    throw InputError(
        "it is binary{}; write the ids as text, or as one array with numpy.save",
        file.starts_with("PK\3\4") ? ", a zip archive as torch.save's .pt and NumPy's .npz files are" : "");
  return TokenReader().read(text);
}

}  // namespace ampbench
