#include "reports/html/bar_chart.h"

#include <cmath>

#include "reports/html/markup.h"

namespace ampbench::html {

std::string BarChart::bar(double from, double to, const std::string& colour, const std::string& tip) const {
  return fmt::format(R"(<s class="{}" style="left:{:.2f}%;width:{:.2f}%" title="{}"></s>)", colour,
                     scale_.percent(std::min(from, to)), std::abs(scale_.percent(to) - scale_.percent(from)),
                     escaped(tip));
}

std::string BarChart::piece(double length, const std::string& colour, const std::string& tip) const {
  return fmt::format(R"(<i class="{}" style="width:{:.3f}%" title="{}"></i>)", colour, scale_.percent(length),
                     escaped(tip));
}

std::string BarChart::whisker(double low, double high) const {
  if (!(high > low)) return "";
  return fmt::format(R"(<u style="left:{:.2f}%;width:{:.2f}%"></u>)", scale_.percent(low),
                     scale_.percent(high) - scale_.percent(low));
}

std::string BarChart::line(double at, const std::string& classes) const {
  return fmt::format(R"(<b class="{}" style="left:{:.2f}%"></b>)", classes, scale_.percent(at));
}

std::string BarChart::lane(const std::string& marks) { return "<div class=lane>" + marks + "</div>"; }

void BarChart::add_heading(const std::string& text) { rows_ += element("h4", text); }

void BarChart::add_row(const BarRow& row) {
  const std::string dot = row.colour.empty() || row.colour == "untyped"
                              ? ""
                              : fmt::format("<i class=\"dot {}\"></i>", row.colour);
  const std::string label =
      row.link.empty() ? escaped(row.label) : fmt::format("<a href=#{}>{}</a>", row.link, escaped(row.label));
  rows_ += fmt::format("<span>{}{}</span><div class=bar>{}</div><span class=figure>{}</span>\n", dot, label,
                       row.marks, escaped(row.figure));
}

std::string BarChart::html(const std::string& axis_title, const std::string& unit) const {
  if (rows_.empty()) return "";
  return "<div class=bars>" + rules(scale_, unit) + "\n" + rows_ + "<p class=axis-title>" +
         escaped(axis_title) + "</p></div>\n";
}

std::string rules(const Scale& scale, const std::string& unit) {
  std::string html = "<div class=rules aria-hidden=true>";
  for (const double tick : scale.ticks())
    html += fmt::format(R"(<span style="left:{:.2f}%" data-tick="{}{}"></span>)", scale.percent(tick),
                        tick_text(tick), unit);
  return html + "</div>";
}

}  // namespace ampbench::html
