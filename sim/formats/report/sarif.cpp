#include "sim/formats/report/sarif.h"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <cctype>

#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/finding_text.h"
#include "sim/formats/report/json_parts.h"
#include "sim/formats/report/source.h"
#include "sim/formats/report/text.h"

namespace gpusim {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// In a SARIF message {0} is a placeholder and [a](b) a link, and a user's names must be neither.
json::object message(std::string_view words) {
  std::string text;
  for (const char letter : words) {
    if (letter == '{' || letter == '}') text += letter;
    if (letter == '(' && text.ends_with(']')) text += ' ';
    text += letter;
  }
  return {{"text", json_text(text)}};
}

/// Relative for a file under the working directory, which is how CI finds it in a checkout.
std::string uri_of(fs::path file) {
  std::error_code ignored;
  file = file.lexically_normal();
  const fs::path relative = file.lexically_relative(fs::current_path(ignored));
  if (!relative.empty() && *relative.begin() != "..") file = relative;
  std::string uri = file.is_absolute() ? "file://" : "";
  for (const unsigned char letter : file.string()) {
    const bool is_plain =
        std::isalnum(letter) != 0 || std::string_view("/-._~").find(letter) != std::string::npos;
    uri += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

json::object location(const SourcePlace& place) {
  json::object physical{{"artifactLocation", json::object{{"uri", uri_of(place.file)}}}};
  if (place.line > 0) physical["region"] = json::object{{"startLine", place.line}};
  return {{"physicalLocation", physical}};
}

json::object site_location(const Site& site, std::size_t id) {
  json::object result = location(place_of(site));
  result["id"] = id;
  result["message"] =
      message(fmt::format("{}{}in {} ({}:{}: {})", site.label, site.label.empty() ? "" : ", ",
                          describe_threads(site), site.module, site.line, site.instruction));
  return result;
}

json::object rule(const CodeEntry& entry) {
  return {{"id", json_text(entry.code)},
          {"shortDescription", message(entry.summary)},
          {"fullDescription", message(entry.meaning)},
          {"help", message(entry.repair)},
          {"defaultConfiguration", json::object{{"level", json_text(to_string(entry.severity))}}},
          {"properties", json::object{{"tags", json::array(1, json_text(to_string(entry.kind)))}}}};
}

json::object result(const Finding& finding, const fs::path& trace) {
  json::array related;
  for (std::size_t i = 1; i < finding.sites.size(); ++i) {
    related.push_back(site_location(finding.sites[i], i));
  }
  const json::object main =
      finding.sites.empty() ? location({trace}) : site_location(finding.sites.front(), 0);
  const std::string help = finding.help.empty() ? "" : "\nhelp: " + finding.help;
  return {{"ruleId", json_text(finding.code)},
          {"level", json_text(to_string(finding.severity))},
          {"message", message(finding.message + help)},
          {"locations", json::array(1, main)},
          {"relatedLocations", related},
          {"occurrenceCount", finding.count},
          {"properties", json::object{{"kernel", json_text(finding.kernel)}}}};
}

/// Mismatches and notes concern the run as a whole, and no line of code.
json::object invocation(const Report& report) {
  json::array notifications;
  const auto notify = [&](const char* level, const std::string& text) {
    notifications.push_back(json::object{{"level", level}, {"message", message(text)}});
  };
  for (const Mismatch& mismatch : report.mismatches) {
    notify("error", describe_mismatch(mismatch, "got", "expected"));
  }
  for (const std::string& note : report.notes) notify("note", note);
  return {{"executionSuccessful", true}, {"toolExecutionNotifications", notifications}};
}

}  // namespace

std::string to_sarif(const Report& report, const fs::path& trace) {
  const json::object driver{
      {"name", "gpusim"}, {"version", GPUSIM_VERSION}, {"rules", array_of(catalogue(), rule)}};
  const auto result_of = [&](const Finding& finding) { return result(finding, trace); };
  const json::object run{{"tool", json::object{{"driver", driver}}},
                         {"invocations", json::array(1, invocation(report))},
                         {"results", array_of(report.findings, result_of)}};
  return json::serialize(json::object{
             {"$schema", kSchema}, {"version", "2.1.0"}, {"runs", json::array(1, run)}}) +
         "\n";
}

}  // namespace gpusim
