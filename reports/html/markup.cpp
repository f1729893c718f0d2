#include "reports/html/markup.h"

#include "harness/core/text.h"
#include "reports/html/assets.h"

namespace ampbench::html {
namespace {

// report.js shows this many at a time too.
constexpr std::size_t kVisibleRows = 300;

std::string table_rows(const Table& table, std::size_t most, std::size_t visible) {
  std::string html = "<thead><tr>";
  for (const std::string& name : table.header) html += element("th", name);
  html += "</tr></thead><tbody>\n";
  for (std::size_t i = 0; i < std::min(most, table.rows.size()); ++i) {
    html += i < visible ? "<tr>" : "<tr hidden>";
    for (const std::string& cell : table.rows[i]) html += element("td", cell);
    html += "</tr>\n";
  }
  return html + "</tbody>";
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

std::string bullets(const std::vector<std::string>& raw_items) {
  std::string items;
  for (const std::string& item : raw_items) items += element("li", item);
  return items.empty() ? "" : "<ul>" + items + "</ul>";
}

std::string legend(const std::vector<std::pair<std::string, std::string>>& classes_and_words) {
  std::string keys;
  for (const auto& [classes, words] : classes_and_words)
    keys += fmt::format("<span><i class=\"{}\"></i>{}</span>", classes, escaped(words));
  return keys.empty() ? "" : "<p class=legend>" + keys + "</p>\n";
}

std::string code_block(std::string_view raw) {
  if (raw.empty()) return "";
  std::vector<std::string> lines = split(std::string(raw), '\n');
  for (std::string& line : lines) line = escaped(line);
  return "<pre><code>" + join(lines, "\n") + "</code></pre>";
}

std::string findings_list(const std::vector<Finding>& findings) {
  std::string list;
  for (const Finding& finding : findings) {
    list += "<dt>" + element("strong", finding.cause) +
            (finding.ms ? "<br>" + milliseconds_text(*finding.ms) + " ms" : "") + "</dt><dd>" +
            element("p", as_sentence(finding.evidence)) + "<p>" + element("em", as_sentence(finding.advice)) +
            "</p>" + code_block(finding.code.value_or("")) + "</dd>\n";
  }
  return list.empty() ? "" : "<dl class=verdicts>" + list + "</dl>";
}

std::string document(std::string_view title, std::string_view source,
                     const std::vector<std::string>& raw_sentences, const std::string& body) {
  std::string page = fmt::format(
      "<!doctype html>\n<html lang=en><head><meta charset=utf-8>"
      "<meta name=viewport content=\"width=device-width,initial-scale=1\"><link rel=icon href=\"data:,\">{}\n"
      "<style>\n{}</style></head><body><header><h1>ampbench <mark>{}</mark></h1>",
      element("title", title), report_asset("report.css"), escaped(source));
  for (const std::string& sentence : raw_sentences) page += element("p", sentence);
  return page + "</header>\n" + body +
         fmt::format("<script>\n{}</script></body></html>\n", report_asset("report.js"));
}

std::string table(const Table& table) {
  if (table.rows.empty()) return "";
  const std::string more =
      table.rows.size() > kMostRows
          ? element("small", fmt::format("The first {} of {}.", kMostRows, table.rows.size()))
          : "";
  return titled(table.title, "<div class=scroll><table>" + table_rows(table, kMostRows, kMostRows) +
                                 "</table></div>\n" + more);
}

std::string sortable_table(const Table& table, std::string_view id) {
  if (table.rows.empty()) return "";
  return fmt::format(
      "<div class=sortable{}><p class=controls><input type=search placeholder=Filter aria-label=Filter> "
      "<output></output></p>"
      "<div class=scroll><table>{}</table></div></div>\n",
      id.empty() ? "" : fmt::format(" id={}", id), table_rows(table, table.rows.size(), kVisibleRows));
}

}  // namespace ampbench::html
