#include "reports/html/markup.h"

#include <algorithm>
#include <cctype>

#include "harness/core/text.h"
#include "reports/html/assets.h"

namespace ampbench::html {
namespace {

// report.js shows this many at a time too.
constexpr std::size_t kVisibleRows = 300;
constexpr std::size_t kLongestUnwrapped = 64;  // A longer cell is a sentence.

// Our sentences put commands in backticks, as the terminal shows them.
std::string prose(std::string_view raw) {
  std::string html;
  for (std::size_t open = raw.find('`'); open != raw.npos; open = raw.find('`')) {
    const std::size_t close = raw.find('`', open + 1);
    if (close == raw.npos) break;
    html += escaped(raw.substr(0, open)) + element("code", raw.substr(open + 1, close - open - 1));
    raw.remove_prefix(close + 1);
  }
  return html + escaped(raw);
}

// Figures align right, and words left. A class on the table is far smaller than one on each cell.
std::string word_columns(const Table& table) {
  std::string classes;
  for (std::size_t column = 1; column < table.header.size(); ++column) {
    const auto has_figure = [&](const std::vector<std::string>& row) {
      return column < row.size() && !row[column].empty() &&
             (std::isdigit(static_cast<unsigned char>(row[column][0])) != 0 || row[column][0] == '+' ||
              (row[column][0] == '-' && !row[column].starts_with("--")));
    };
    if (std::ranges::none_of(table.rows, has_figure)) classes += fmt::format("w{} ", column + 1);
  }
  return classes;
}

std::string table_element(const Table& table, std::size_t most, std::size_t visible) {
  const auto is_indented = [&](std::size_t i) {
    return i < table.rows.size() && table.rows[i].at(0).starts_with("  ");
  };
  std::string html = fmt::format("<div class=scroll><table class=\"{}\"><thead><tr>", word_columns(table));
  for (const std::string& name : table.header) html += element("th", name);
  html += "</tr></thead><tbody>\n";
  for (std::size_t i = 0; i < std::min(most, table.rows.size()); ++i) {
    html += i >= visible         ? "<tr hidden>"
            : is_indented(i)     ? "<tr class=member>"
            : is_indented(i + 1) ? "<tr class=group>"
                                 : "<tr>";
    for (const std::string& cell : table.rows[i])
      html += (cell.size() > kLongestUnwrapped ? "<td class=prose>" : "<td>") + escaped(cell) + "</td>";
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace

std::string escaped(std::string_view raw) {
  std::string text;
  for (const char letter : printable(raw)) {
    if (letter == '<' || letter == '>' || letter == '&' || letter == '"' || letter == '\'') {
      text += fmt::format("&#{};", int{letter});
    } else {
      text += letter;
    }
  }
  return text;
}

std::string escaped_lines(std::string_view raw) {
  std::string text;
  for (std::size_t end = raw.find('\n'); end != raw.npos; end = raw.find('\n')) {
    text += escaped(raw.substr(0, end)) + "\n";
    raw.remove_prefix(end + 1);
  }
  return text + escaped(raw);
}

std::string element(std::string_view tag, std::string_view raw_text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escaped(raw_text));
}

std::string titled(std::string_view title, const std::string& body) {
  return body.empty() || title.empty() ? body : element("h3", title) + body;
}

std::string folded_away(std::string_view summary, const std::string& body) {
  return body.empty() ? "" : "<details>" + element("summary", summary) + body + "</details>\n";
}

std::string boxed(std::string_view title, const std::string& body) {
  return body.empty() ? "" : "<section>" + element("h2", title) + body + "</section>\n";
}

std::string paragraph(std::string_view raw) { return raw.empty() ? "" : "<p>" + prose(raw) + "</p>"; }

std::string caption(std::string_view raw) {
  return raw.empty() ? "" : "<p class=caption>" + prose(raw) + "</p>\n";
}

std::string bullets(const std::vector<std::string>& raw_items) {
  std::string items;
  for (const std::string& item : raw_items) items += "<li>" + prose(item) + "</li>";
  return items.empty() ? "" : "<ul>" + items + "</ul>";
}

std::string legend(const std::vector<Key>& keys) {
  std::vector<Key> shown;
  std::string html;
  for (const Key& key : keys) {
    if (std::ranges::count(shown, key) > 0) continue;
    shown.push_back(key);
    const std::string swatch = key.classes.empty() ? "" : fmt::format("<i class=\"{}\"></i>", key.classes);
    html += "<span>" + swatch + escaped(key.words) + "</span>";
  }
  return html.empty() ? "" : "<p class=legend>" + html + "</p>\n";
}

std::string code_block(std::string_view raw) {
  while (raw.ends_with('\n')) raw.remove_suffix(1);
  return raw.empty() ? "" : "<div class=code><pre><code>" + escaped_lines(raw) + "</code></pre></div>";
}

std::string findings_list(const std::vector<Finding>& findings) {
  std::string list;
  for (const Finding& finding : findings) {
    list += "<dt>" + element("strong", finding.cause) +
            (finding.ms ? element("small", milliseconds_text(*finding.ms) + " ms") : "") + "</dt><dd>" +
            paragraph(as_sentence(finding.evidence)) + "<p class=advice>" +
            prose(as_sentence(finding.advice)) + "</p>" + code_block(finding.code.value_or("")) + "</dd>\n";
  }
  return list.empty() ? "" : "<dl class=verdicts>" + list + "</dl>";
}

std::string table(const Table& table) {
  if (table.rows.empty()) return "";
  const std::string more =
      table.rows.size() > kMostRows ? fmt::format("The first {} of {}.", kMostRows, table.rows.size()) : "";
  return titled(table.title, table_element(table, kMostRows, kMostRows) + caption(more));
}

std::string sortable_table(const Table& table, std::string_view id) {
  if (table.rows.empty()) return "";
  return fmt::format(
      "<div class=sortable{}><p class=controls><input type=search placeholder=Filter aria-label=Filter> "
      "<output></output></p>{}</div>\n",
      id.empty() ? "" : fmt::format(" id={}", id), table_element(table, table.rows.size(), kVisibleRows));
}

std::string leading_sentences(const std::string& text, std::size_t width) {
  if (text.size() <= width) return text;
  const std::size_t last = text.rfind(". ", width);
  const std::size_t end = last != text.npos ? last : text.find(". ");
  return end == text.npos ? text : text.substr(0, end + 1);
}

std::string rest_after(const std::string& answer, const std::string& verdict) {
  return verdict.starts_with(answer) ? verdict.substr(std::min(answer.size() + 1, verdict.size())) : verdict;
}

std::string document(const Heading& heading, const std::string& body) {
  constexpr std::size_t kLongAnswer = 58;  // Beyond this, large type would fill a phone's screen.
  std::string_view answer = heading.answer;
  if (answer.ends_with('.') && answer.find(". ") == answer.npos) answer.remove_suffix(1);
  std::string page = fmt::format(
      "<!doctype html>\n<html lang=en><head><meta charset=utf-8>"
      "<meta name=viewport content=\"width=device-width,initial-scale=1\"><link rel=icon href=\"data:,\">"
      "<title>{0}: {1}</title>\n<style>\n{2}</style></head><body>"
      "<header><p class=brand>ampbench <mark>{3}</mark></p>"
      "<h1><span>{0}</span> <strong{4}>{1}</strong></h1>",
      escaped(heading.subject), escaped(answer), report_asset("report.css"), escaped(heading.source),
      answer.size() > kLongAnswer ? " class=long" : "");
  for (const std::string& sentence : heading.sentences) page += paragraph(sentence);
  for (const std::string& warning : heading.warnings) page += "<p class=warning>" + escaped(warning) + "</p>";
  return page + "</header>\n<main>\n" + body +
         fmt::format("</main><script>\n{}</script></body></html>\n", report_asset("report.js"));
}

}  // namespace ampbench::html
