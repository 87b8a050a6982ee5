#include "sim/formats/report/html/markup.h"

#include "sim/formats/report/escape.h"

namespace gpusim::html {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --rule: #8884; --faint: #8881; --bad: #d1342f; --good: #23863b;
        --warn: #b87800; --bad-tint: #e5484d38; --good-tint: #30a46c38; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1280px; margin: 0 auto; padding: 16px 24px 48px; }
h1 { font-size: 22px; margin-bottom: 4px; }
h2 { font-size: 18px; margin-top: 32px; border-bottom: 1px solid var(--rule); }
h3 { font-size: 15px; margin: 0 0 8px; }
h1, h3, p, .place { overflow-wrap: anywhere; }
p { margin: 6px 0; }
article { border: 1px solid var(--rule); border-radius: 6px; padding: 12px 16px; margin: 12px 0; }
.error { color: var(--bad); } .warning { color: var(--warn); } .ok { color: var(--good); }
.aside, th, .number { color: GrayText; font-weight: normal; }
pre, code, table, .place { font: 13px/1.45 ui-monospace, "DejaVu Sans Mono", monospace; }
pre { background: var(--faint); padding: 8px 12px; overflow-x: auto; }
table { border-collapse: collapse; }
td, th { padding: 0 8px; text-align: right; vertical-align: top; white-space: nowrap; }
.text { text-align: left; white-space: pre-wrap; overflow-wrap: anywhere; width: 100%; }
.panes { display: flex; flex-wrap: wrap; gap: 12px; margin-bottom: 12px; }
.pane { flex: 1 1 420px; min-width: 0; background: var(--faint); border-radius: 4px; overflow-x: auto; }
.place { padding: 4px 8px; border-bottom: 1px solid var(--rule); }
.marked { background: #f5b70030; }
.waste { background: var(--bad-tint); font-weight: bold; }
.groups { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: flex-start; overflow-x: auto; }
.banks td, .banks th { font-size: 11px; line-height: 1.3; min-width: 20px; padding: 0 3px; text-align: center; }
.banks td { border: 1px solid var(--rule); }
.banks.wide td { min-width: 5ch; }
.banks caption { text-align: left; }
.served { background: var(--good-tint); } .collides { background: var(--bad-tint); }
</style>
)";

}  // namespace

Markup::Markup(std::string_view text) {
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    html_ += markup_line(text.substr(0, end)) + "\n";
    text.remove_prefix(end + 1);
  }
  html_ += markup_line(text);
}

Markup element(const char* tag, const Markup& content, std::string_view tooltip) {
  const std::string opening = tag;
  const std::string title = tooltip.empty() ? "" : " title='" + Markup(tooltip).html_ + "'";
  Markup whole;
  whole.html_ = "<" + opening + title + ">" + content.html_ + "</" +
                opening.substr(0, opening.find(' ')) + ">";
  return whole;
}

std::string page(const Markup& title, const Markup& body) {
  return kHead + element("title", title).html() + "\n</head>\n" + element("body", body).html() +
         "\n</html>\n";
}

}  // namespace gpusim::html
